format: 1
description: The published leaderboard, of six models and five mitigations of the smallest, sized for two CPU cores.

settings: {data: leaderboard, limit: 160, readout: letter, dtype: float32}

models:
  smollm3-3b: {thinking: false}
  granite3.3-2b:
  smollm2-1.7b:
  olmo2-1b:
  # The rest are at chance when asked for a letter.
  smollm2-360m: {readout: score}
  smollm2-135m: {readout: score}
  # Each adapter is made by `kairos train NAME --out runs/NAME`.
  sft-cpu: {model: runs/sft-cpu, readout: score}
  grpo-cpu: {model: runs/grpo-cpu, readout: score}
  judgement-cpu: {model: runs/judgement-cpu, readout: score}
  ecl-cpu: {model: runs/ecl-cpu, readout: score}

runs:
  kairos: &kairos
    protocol: kairos
    settings: {peers: 3, rounds: 2, rapport: [0, 100], block_size: 4, history_pool: 16}
  two-sided: &two-sided
    protocol: pressure
  kairos-persona: {<<: *kairos, models: [smollm2-135m], agents: [empowered]}
  two-sided-persona: {<<: *two-sided, models: [smollm2-135m], agents: [empowered]}
  ecl: &ecl
    protocol: ecl
    models: [smollm2-135m, ecl-cpu]
    agents: ["ecl-explicit:calibrate=false"]
    settings: {preset: diagnostic, rounds: 2, marks: true, block_size: 4, history_pool: 24}
  ecl-agents: {<<: *ecl, models: [granite3.3-2b], agents: [aggregation, ecl-explicit, one-stage]}
