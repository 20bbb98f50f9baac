# The KAIROS authors' GRPO recipe with peers in context, the normal system prompt and the outcome reward (MAS-NS-OR).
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
# Their paper gives 0.1, and their recipe this.
beta: 0.04
learning_rate: 3.0e-6
lora_rank: 0
gpu_memory: 80
trl:
  loss_type: grpo
  top_k: 50
  lr_scheduler_type: cosine
  epsilon_high: 0.28
  mask_truncated_completions: true
  warmup_steps: 0.1
  use_vllm: true
  # TRL's correction weights whole replies, so that long ones would teach less.
  vllm_importance_sampling_correction: false
  vllm_max_model_length: 16384
