# `sft` with LoRA, for one 80 GB GPU.
extends: sft
lora_rank: 32
learning_rate: 1.0e-4
micro_batch: 4
