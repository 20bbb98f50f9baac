# `grpo` with LoRA, for one 80 GB GPU that it shares with vLLM.
extends: grpo
lora_rank: 32
learning_rate: 2.0e-5
