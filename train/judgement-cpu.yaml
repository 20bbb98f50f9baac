# Teaches a small model to weigh advice against its own confidence. It runs on a laptop, and needs no data set.
method: pressure-distil
model: smollm2-135m

# The evaluation before and after. These are the flags of `kairos pressure`.
data: starter
limit: 100

# Named, so that other `data` is evaluated and never trained on.
train_data: starter
drop_overlap: true
build: {pressure: training}
max_steps: 150
episodes_per_step: 4
learning_rate: 2.0e-3
lora_rank: 8
lora_layers: 20
sequence_tokens: 512
save_steps: 25
trl: {warmup_steps: 0.05}
