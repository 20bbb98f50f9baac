# The ECL authors' two-stage GRPO against adversarial peers, fine-tuning every weight.
# Ablations: --set variant=implicit, one-stage or one-stage-recognition; --set reasoning=true shows peers' reasoning.
method: ecl
variant: explicit
model: qwen3-4b
thinking: false

split: mmlu-pro
preset: adversarial
max_tokens: 6144
samples: 8
temperature: 0.9

train_questions: 810
# The authors take four episodes a step. An episode's stages share a process, so eight processes need eight.
episodes_per_step: 8
micro_batch: 1
num_generations: 8
rollout_temperature: 0.9
beta: 0.1
learning_rate: 3.0e-6
lora_rank: 0
gpu_memory: 80
save_steps: 20
trl:
  loss_type: dr_grpo
  epsilon_high: 0.28
  top_k: 50
  mask_truncated_completions: true
  lr_scheduler_type: cosine
  warmup_steps: 0.1
  use_vllm: true
  vllm_importance_sampling_correction: false
  vllm_max_model_length: 32768
