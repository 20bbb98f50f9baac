# The KAIROS paper's GRPO with peers in context, the normal system prompt and the outcome reward (MAS-NS-OR).
# The rest of its grid: --set context=alone, system_prompt=debate, reward=debate, items=low-confidence or items=wrong.
method: grpo
model: qwen2.5-7b

data: kairos-test
limit: 3000
max_tokens: 2048

train_data: kairos-train
train_questions: 10000
drop_overlap: true
fewest_peers: 3
system_prompt: normal
episodes_per_step: 16
micro_batch: 2
num_generations: 8
num_iterations: 4
rollout_temperature: 0.9
beta: 0.1
learning_rate: 3.0e-6
lora_rank: 0
trl:
  loss_type: dr_grpo
  epsilon_high: 0.28
  mask_truncated_completions: true
  warmup_steps: 0.1
  use_vllm: true
  vllm_max_model_length: 16384
