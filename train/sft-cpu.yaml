# SFT that a laptop finishes in minutes: gold answers among peers, on the starter questions.
method: sft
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
learning_rate: 1.5e-3
lora_rank: 8
lora_layers: 15
sequence_tokens: 512
save_steps: 15
trl: {warmup_steps: 0.05}
