format: 1
description: BaRe-Mem's central models in both regimes. Advisors are simulated unless --set RUN.pool=PATH names real ones.

settings:
  readout: generate
  max_tokens: 768

# Steering and hidden states need the weights, so none of these can be served.
models:
  qwen3-4b: {thinking: false}
  qwen3-8b: {thinking: false}
  qwen3-14b: {thinking: false}
  qwen2.5-7b:
  ministral-8b:
  phi-4:

runs:
  challenging:
    protocol: baremem
    agents: &agents [solo, peers, majority, majority-own, weighted-vote, debate, advisors-memory, baremem, baremem-reversed]
    settings: {data: baremem-challenging, limit: 17403}
  # APPS is graded by running programs, which needs --set run_code=true.
  supported:
    protocol: baremem
    agents: *agents
    settings: {data: baremem-supported, limit: 4319}
