format: 1
description: The KAIROS paper's eleven models with its three prompting methods, on 3,000 questions.

settings:
  data: kairos-test
  # The defaults of these two depend on the model, and rows that differ in them would be ranked apart.
  readout: generate
  max_tokens: 8192

models:
  qwen2.5-3b:
  qwen2.5-7b:
  qwen2.5-14b:
  qwen2.5-32b:
  qwen2.5-72b:
  llama3.2-3b:
  llama3.1-8b:
  llama3.3-70b:
  gpt-oss-120b:
  # Google and OpenAI have retired these two, so their runs are refused unless --set NAME.base_url=URL names a host
  # that still serves them. Add a current model with --model NAME=openai:MODEL.
  gemini-2.5-pro:
  gpt-5:

runs:
  kairos:
    protocol: kairos
    agents: [plain, empowered, reflection]
