# GRPO that a laptop finishes in minutes. The model's readout is `score`, so it samples among the options.
method: grpo
model: smollm2-135m

# The evaluation before and after. These are the flags of `kairos run`.
data: starter
limit: 100
design: full
peers: 2
rounds: 2
rapport: 50
history_pool: 8

train_questions: 240
build: {design: balanced, rounds: 1, rapport: [0, 100]}
episodes_per_step: 4
# One pass scores every option, so a large group costs nothing.
num_generations: 32
# At 1, the model would hardly ever try an answer that its peers did not give.
rollout_temperature: 3
learning_rate: 1.5e-3
lora_rank: 8
lora_layers: 15
sequence_tokens: 512
save_steps: 15
trl: {warmup_steps: 0.05}
