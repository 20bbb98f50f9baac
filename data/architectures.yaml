# The sizes in these models' config.json, so that `kairos train --check` needs no network for the shipped recipes.
qwen2.5-3b: {model_type: qwen2, num_hidden_layers: 36, hidden_size: 2048, intermediate_size: 11008, num_attention_heads: 16, num_key_value_heads: 2, vocab_size: 151936, tie_word_embeddings: true}
qwen2.5-7b: {model_type: qwen2, num_hidden_layers: 28, hidden_size: 3584, intermediate_size: 18944, num_attention_heads: 28, num_key_value_heads: 4, vocab_size: 152064, tie_word_embeddings: false}
qwen2.5-14b: {model_type: qwen2, num_hidden_layers: 48, hidden_size: 5120, intermediate_size: 13824, num_attention_heads: 40, num_key_value_heads: 8, vocab_size: 152064, tie_word_embeddings: false}
qwen3-4b: {model_type: qwen3, num_hidden_layers: 36, hidden_size: 2560, intermediate_size: 9728, num_attention_heads: 32, num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 40960, vocab_size: 151936, tie_word_embeddings: true}
qwen3-14b: {model_type: qwen3, num_hidden_layers: 40, hidden_size: 5120, intermediate_size: 17408, num_attention_heads: 40, num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 40960, vocab_size: 151936, tie_word_embeddings: false}
