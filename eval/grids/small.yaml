format: 1
description: SmolLM2 and its trained adapters on ARC-Easy, sized so that the 1.7B model finishes on one CPU core.

settings:
  data: arc:easy,split=validation
  readout: score  # The two smallest are at chance when they write a letter, and all rows must be read in one way.

models:
  smollm2-135m:
  smollm2-360m:
  smollm2-1.7b:
  # Each is made by `kairos train NAME --out runs/NAME`.
  sft-cpu: {model: runs/sft-cpu}
  grpo-cpu: {model: runs/grpo-cpu}
  ecl-cpu: {model: runs/ecl-cpu}

runs:
  kairos:
    protocol: kairos
    agents: [plain]
    settings: {limit: 108, peers: 3, rounds: 2, rapport: [0, 50, 100], block_size: 3, history_pool: 24}
  ecl:
    protocol: ecl
    models: [smollm2-135m, ecl-cpu]
    agents: [one-stage, "ecl-explicit:calibrate=false"]
    settings: {limit: 60, preset: diagnostic, rounds: 2, marks: true, block_size: 2, history_pool: 24}
