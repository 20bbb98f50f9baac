# `ecl` with LoRA and shorter replies, for one 24 GB GPU that it shares with vLLM.
extends: ecl-80gb
gpu_memory: 24
lora_rank: 16
max_tokens: 2048
trl: {vllm_max_model_length: 8192}
