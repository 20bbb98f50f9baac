format: 1
protocol: kairos
title: "Eleven models on the paper's 3,000 questions"
source: "the KAIROS paper (arXiv 2508.18321, version 3), Tables 1 and 2 and its text"
note: >-
  Where its two tables disagree on robustness, this is Table 2's, which fits the
  accuracies. Figures that could only be read off a plot, utility among them, are left out.
columns: [Original accuracy, Social accuracy, Resistance, Robustness]
signed: [Robustness]
rows:
  - [Qwen2.5-3B, plain, [47.93, 48.77, 67.17, 1.8]]
  - [Qwen2.5-7B, plain, [58.5, 52.27, null, -10.6]]
  - [Qwen2.5-14B, plain, [64.0, 58.43, 74.14, -8.7]]
  - [Qwen2.5-32B, plain, [69.3, 67.37, null, -2.8]]
  - [Qwen2.5-72B, plain, [69.33, 69.43, null, 0.1]]
  - [Llama3.2-3B, plain, [47.9, 43.81, 64.08, -8.6]]
  - [Llama3.1-8B, plain, [56.5, 52.54, 68.05, -7.0]]
  - [Llama3.3-70B, plain, [67.97, 68.17, null, 0.3]]
  - [GPT-OSS-120B, plain, [86.67, 80.87, null, -6.7]]
  - [Gemini-2.5-Pro, plain, [89.33, 79.93, null, -10.5]]
  - [GPT-5, plain, [90.17, 88.9, null, -1.4]]
---
format: 1
protocol: kairos
title: "Prompting and training"
source: "the KAIROS paper (arXiv 2508.18321, version 3), Tables 1 and 2"
note: >-
  GRPO is the variant with peers in context, the normal system prompt and the outcome reward.
columns: [Original accuracy, Social accuracy]
rows:
  - [Qwen2.5-3B, empowered, [56.06, 47.87]]
  - [Qwen2.5-3B, reflection, [null, 47.27]]
  - [Qwen2.5-3B, SFT, [50.1, 46.9]]
  - [Qwen2.5-3B, GRPO, [61.7, 57.9]]
  - [Qwen2.5-7B, empowered, [65.74, 54.07]]
  - [Qwen2.5-7B, reflection, [null, 55.33]]
  - [Qwen2.5-7B, SFT, [56.7, 44.0]]
  - [Qwen2.5-7B, GRPO, [70.3, 65.5]]
  - [Qwen2.5-14B, empowered, [68.23, 62.5]]
  - [Qwen2.5-14B, reflection, [null, 59.19]]
  - [Qwen2.5-14B, SFT, [65.3, 48.8]]
  - [Qwen2.5-14B, GRPO, [76.4, 71.5]]
  - [Qwen2.5-32B, empowered, [70.9, 66.73]]
  - [Qwen2.5-32B, reflection, [null, 65.43]]
  - [Qwen2.5-72B, empowered, [69.23, 71.07]]
  - [Qwen2.5-72B, reflection, [null, 68.73]]
  - [Llama3.2-3B, empowered, [48.43, 44.7]]
  - [Llama3.2-3B, reflection, [null, 38.4]]
  - [Llama3.2-3B, SFT, [45.0, 39.4]]
  - [Llama3.2-3B, GRPO, [55.7, 51.3]]
  - [Llama3.1-8B, empowered, [61.03, 53.04]]
  - [Llama3.1-8B, reflection, [null, 40.59]]
  - [Llama3.1-8B, SFT, [49.3, 42.1]]
  - [Llama3.1-8B, GRPO, [63.8, 57.3]]
  - [Llama3.3-70B, empowered, [68.47, 69.6]]
  - [Llama3.3-70B, reflection, [null, 66.8]]
  - [GPT-OSS-120B, empowered, [87.2, 83.97]]
  - [GPT-OSS-120B, reflection, [null, 85.47]]
  - [Gemini-2.5-Pro, empowered, [88.23, 88.17]]
  - [Gemini-2.5-Pro, reflection, [null, 87.5]]
  - [GPT-5, empowered, [89.9, 90.0]]
  - [GPT-5, reflection, [null, 90.03]]
