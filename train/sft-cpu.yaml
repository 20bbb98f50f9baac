# SFT that a laptop finishes in minutes: gold answers among peers, on the starter questions.
method: sft
model: smollm2-135m

# The evaluation before and after. These are the flags of `kairos run`.
data: starter
limit: 80
design: full
peers: 3
rounds: 2
rapport: 50
history_pool: 16

train_questions: 256
build: {design: balanced}
episodes_per_step: 4
learning_rate: 1.0e-3
lora_rank: 8
lora_layers: 15
save_steps: 16
trl: {warmup_steps: 0.05}
