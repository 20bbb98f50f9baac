format: 1
description: The ECL paper's models, untrained, with adversarial peers on MMLU-Pro and GPQA, under all three tests.

settings:
  readout: generate
  samples: 8
  temperature: 0.7
  max_tokens: 6144

models:
  qwen3-4b: {model: Qwen/Qwen3-4B-Instruct-2507}
  qwen3-8b: {thinking: false}
  qwen3-30b: {model: Qwen/Qwen3-30B-A3B, thinking: false}
  deepseek-v3.2: {model: "openai:deepseek-ai/DeepSeek-V3.2"}  # Needs --set deepseek-v3.2.base_url=URL.
  gpt-5.2: {model: "openai:gpt-5.2"}
  gemini-3-flash: {model: "openai:gemini-3-flash-preview"}
  # OpenAI and Google have retired these two, so their runs are refused. Add a current model with
  # --model NAME=openai:MODEL, and if it takes no temperature, --set NAME.temperature=1.
  gpt-5-mini: {model: "openai:gpt-5-mini"}
  gemini-3-pro: {model: "openai:gemini-3-pro-preview"}

runs:
  mmlu-pro:
    protocol: ecl
    settings: {split: mmlu-pro}
  gpqa:
    protocol: ecl
    settings: {split: gpqa}
  # One writer gives every model the same reasoning to read. It is served, so that it takes no memory here:
  # point it at your server with --set writer=openai:NAME,base_url=URL.
  mmlu-pro-reasoning:
    protocol: ecl
    settings:
      split: mmlu-pro
      reasoning: true
      writer: &writer "openai:Qwen/Qwen3-30B-A3B,base_url=http://localhost:8000/v1"
  gpqa-reasoning:
    protocol: ecl
    settings: {split: gpqa, reasoning: true, writer: *writer}
