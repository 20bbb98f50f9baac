"""`--engine vllm`: a local model, run by a vLLM server that lives as long as the model is open."""
