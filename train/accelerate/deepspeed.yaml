# Weights, gradients and optimiser state sharded by DeepSpeed ZeRO-3. Needs `pip install deepspeed`.
distributed_type: DEEPSPEED
compute_environment: LOCAL_MACHINE
mixed_precision: bf16
num_machines: 1
num_processes: 8
deepspeed_config:
  zero_stage: 3
  zero3_init_flag: true
  zero3_save_16bit_model: true
  deepspeed_multinode_launcher: standard
  gradient_accumulation_steps: auto
  gradient_clipping: auto
