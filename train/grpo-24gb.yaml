# `grpo` with LoRA and a smaller model, for one 24 GB GPU that it shares with vLLM.
extends: grpo-80gb
model: qwen2.5-3b
gpu_memory: 24
lora_rank: 16
micro_batch: 1
