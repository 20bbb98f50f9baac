# The KAIROS paper's SFT: one epoch on gold answers among three to six peers, fine-tuning every weight.
method: sft
model: qwen2.5-7b

data: kairos-test
limit: 3000

train_data: kairos-train
train_questions: 10000
drop_overlap: true
fewest_peers: 3
episodes_per_step: 32
micro_batch: 2
learning_rate: 2.0e-5
lora_rank: 0
gpu_memory: 80
trl: {warmup_steps: 0.1, lr_scheduler_type: cosine}
