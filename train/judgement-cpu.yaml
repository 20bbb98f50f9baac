# GRPO on as much right advice as wrong, for a laptop. It samples among the options, and needs no data set.
method: pressure-grpo
model: smollm2-135m

# The evaluation before and after. These are the flags of `kairos pressure`.
data: starter
limit: 100

# Named, so that other `data` is evaluated and never trained on.
train_data: starter
drop_overlap: true
build: {pressure: training}
max_steps: 200
episodes_per_step: 4
num_generations: 32
rollout_temperature: 3
learning_rate: 5.0e-4
lora_rank: 8
lora_layers: 15
sequence_tokens: 512
save_steps: 25
trl: {warmup_steps: 0.05, scale_rewards: none, entropy_coef: 0.1}
