# A whole copy of the model on each GPU: for LoRA, or small models.
distributed_type: MULTI_GPU
compute_environment: LOCAL_MACHINE
mixed_precision: bf16
num_machines: 1
num_processes: 8
