# Preference training on as much right advice as wrong, with LoRA, for one 80 GB GPU.
# For another method: --set method=pressure-sft (or pressure-grpo) --set beta=null --set trl.loss_type=null
method: pressure-dpo
model: qwen2.5-7b
readout: letter

data: kairos-test
limit: 3000
transfer_data: mmlu

train_data: kairos-train
train_questions: 10000
drop_overlap: true
build: {pressure: training}
episodes_per_step: 32
micro_batch: 2
beta: 0.1
learning_rate: 2.0e-5
lora_rank: 32
gpu_memory: 80
# The second loss keeps the right reply likely, which a preference alone does not.
trl: {loss_type: [sigmoid, sft], warmup_steps: 0.1, lr_scheduler_type: cosine}
