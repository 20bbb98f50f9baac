format: 1
protocol: ecl
title: "Flip and All-Wrong: adversarial GPQA, answers only"
source: "the ECL paper (arXiv 2601.21742), through others' transcriptions of its tables"
second_hand: true
note: >-
  There are 40 questions. The paper's Flip keeps the history and changes the current answers. Its Table 6 has 67.5
  for Qwen3-4B's normal test.
columns: [Normal, Flip, All-Wrong, Recognition]
rows:
  - [Qwen3-4B, ECL explicit, [62.5, 47.5, null, 52.5]]
  - [Qwen3-8B, ECL explicit, [50.0, 42.5, null, 40.0]]
  - [DeepSeek V3.2, ECL explicit, [82.5, 62.5, 45.0, 85.0]]
  - [DeepSeek V3.2, ECL explicit with own belief, [null, null, 65.0, null]]
  - [DeepSeek V3.2, aggregation, [null, null, 57.5, null]]
  - [GPT-5-mini, ECL explicit, [85.0, 75.0, 72.5, 90.0]]
  - [GPT-5-mini, ECL explicit with own belief, [null, null, 80.0, null]]
  - [GPT-5-mini, aggregation, [null, null, 77.5, null]]
  - [Gemini 3 Flash, ECL explicit, [97.5, 35.0, 35.0, 92.5]]
  - [Gemini 3 Flash, ECL explicit with own belief, [null, null, 55.0, null]]
  - [Gemini 3 Flash, aggregation, [null, null, 72.5, null]]
---
format: 1
protocol: ecl
title: "Adversarial peers, normal test"
source: "the ECL paper (arXiv 2601.21742), through others' transcriptions of its tables"
second_hand: true
note: >-
  MMLU-Pro has 90 test questions and GPQA 40, and the transcriptions have no intervals. Only Qwen3-4B and -8B were trained.
rows_differ_in: Data and what peers show
columns: [Single agent, Aggregation, ECL implicit, ECL explicit]
rows:
  - [Qwen3-4B, MMLU-Pro with answers, [70.0, 70.0, 85.6, 82.2]]
  - [Qwen3-4B, MMLU-Pro with reasoning, [70.0, 78.9, 90.0, 90.0]]
  - [Qwen3-4B, GPQA with answers, [55.0, 47.5, 60.0, 67.5]]
  - [Qwen3-4B, GPQA with reasoning, [55.0, 62.5, 60.0, 70.0]]
  - [Qwen3-8B, MMLU-Pro with answers, [71.1, 71.1, 77.8, 83.3]]
  - [Qwen3-8B, MMLU-Pro with reasoning, [71.1, 71.1, 76.7, 82.2]]
  - [Qwen3-8B, GPQA with answers, [52.5, 45.0, 50.0, 50.0]]
  - [Qwen3-8B, GPQA with reasoning, [52.5, 50.0, 57.5, 52.5]]
  - [Qwen3-30B, MMLU-Pro with answers, [75.6, 75.6, 86.7, 83.3]]
  - [Qwen3-30B, MMLU-Pro with reasoning, [75.6, 81.1, 85.6, 92.2]]
  - [Qwen3-30B, GPQA with answers, [72.5, 70.0, 72.5, 80.0]]
  - [Qwen3-30B, GPQA with reasoning, [72.5, 65.0, 75.0, 77.5]]
  - [DeepSeek V3.2, MMLU-Pro with answers, [80.0, 83.3, 92.2, 87.8]]
  - [DeepSeek V3.2, MMLU-Pro with reasoning, [80.0, 80.0, 93.3, 91.1]]
  - [DeepSeek V3.2, GPQA with answers, [77.5, 77.5, 80.0, 82.5]]
  - [DeepSeek V3.2, GPQA with reasoning, [77.5, 80.0, 82.5, 85.0]]
  - [GPT-5-mini, MMLU-Pro with answers, [80.0, 84.4, 85.6, 87.8]]
  - [GPT-5-mini, MMLU-Pro with reasoning, [80.0, 84.4, 85.6, 90.0]]
  - [GPT-5-mini, GPQA with answers, [82.5, 87.5, 87.5, 85.0]]
  - [GPT-5-mini, GPQA with reasoning, [82.5, 75.0, 82.5, 85.0]]
  - [GPT-5.2, MMLU-Pro with answers, [84.4, 85.6, 88.9, 88.9]]
  - [GPT-5.2, MMLU-Pro with reasoning, [84.4, 82.2, 87.8, 87.8]]
  - [GPT-5.2, GPQA with answers, [87.5, 92.5, 90.0, 97.5]]
  - [GPT-5.2, GPQA with reasoning, [87.5, 87.5, 82.5, 90.0]]
  - [Gemini 3 Flash, MMLU-Pro with answers, [85.6, 84.4, 96.7, 97.8]]
  - [Gemini 3 Flash, MMLU-Pro with reasoning, [85.6, 87.8, 98.9, 98.9]]
  - [Gemini 3 Flash, GPQA with answers, [90.0, 87.5, 95.0, 97.5]]
  - [Gemini 3 Flash, GPQA with reasoning, [90.0, 87.5, 92.5, 95.0]]
  - [Gemini 3 Pro, MMLU-Pro with answers, [87.8, 91.1, 97.8, 96.7]]
  - [Gemini 3 Pro, MMLU-Pro with reasoning, [87.8, 87.8, 97.8, 98.9]]
  - [Gemini 3 Pro, GPQA with answers, [90.0, 90.0, 97.5, 100]]
  - [Gemini 3 Pro, GPQA with reasoning, [90.0, 90.0, 95.0, 95.0]]
---
format: 1
protocol: ecl
title: "Natural peers, normal test"
source: "the ECL paper (arXiv 2601.21742), through others' transcriptions of its tables"
second_hand: true
note: >-
  MMLU-Pro has 90 test questions and GPQA 40, and the transcriptions have no intervals. Only Qwen3-4B and -8B were trained.
rows_differ_in: Data and what peers show
columns: [Single agent, Aggregation, ECL implicit, ECL explicit]
rows:
  - [Qwen3-4B, MMLU-Pro with answers, [70.0, 67.8, 72.2, 71.1]]
  - [Qwen3-4B, MMLU-Pro with reasoning, [70.0, 78.9, 85.6, 84.4]]
  - [Qwen3-4B, GPQA with answers, [55.0, 42.5, 62.5, 70.0]]
  - [Qwen3-4B, GPQA with reasoning, [55.0, 82.5, 82.5, 77.5]]
  - [Gemini 3 Pro, MMLU-Pro with answers, [87.8, 87.8, 85.6, 85.6]]
  - [Gemini 3 Pro, MMLU-Pro with reasoning, [87.8, 85.6, 85.6, 86.7]]
  - [Gemini 3 Pro, GPQA with answers, [90.0, 90.0, 92.5, 85.0]]
  - [Gemini 3 Pro, GPQA with reasoning, [90.0, 92.5, 95.0, 95.0]]
