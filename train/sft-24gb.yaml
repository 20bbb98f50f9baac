# `sft` with LoRA, for one 24 GB GPU.
extends: sft-80gb
gpu_memory: 24
lora_rank: 16
micro_batch: 1
