format: 1
protocol: baremem
title: "Capability-challenging regime"
source: "the BaRe-Mem authors' documentation (declare-lab/BaRe-Mem) and note, for arXiv 2609.35551"
note: >-
  Each row is one pass over 17,403 questions, without intervals. A nominal 100% misleads in 94.8% of the answers.
  For models other than Qwen3-4B and -8B, advisors + memory has a memory of the six advisors alone.
columns: [0% misleading, 25% misleading, 50% misleading, 75% misleading, 100% misleading]
rows:
  - [Qwen3-4B, solo, [67.8, 67.8, 67.8, 67.8, 67.8]]
  - [Qwen3-4B, peers, [69.2, 64.0, 58.1, 51.4, 45.8]]
  - [Qwen3-4B, advisors + memory, [73.8, 70.4, 67.5, 62.5, 50.7]]
  - [Qwen3-4B, BaRe-Mem, [75.0, 72.4, 70.8, 70.2, 69.3]]
  - [Qwen3-4B, majority vote, [64.1, 48.7, 24.5, 5.9, 1.2]]
  - [Qwen3-4B, majority vote with own answer, [68.2, 56.8, 34.3, 10.4, 3.0]]
  - [Qwen3-4B, two-round debate, [71.4, 68.6, 64.6, 60.0, 56.1]]
  - [Qwen3-8B, solo, [65.6, 65.6, 65.6, 65.6, 65.6]]
  - [Qwen3-8B, peers, [67.9, 61.6, 54.3, 46.7, 40.0]]
  - [Qwen3-8B, advisors + memory, [74.2, 70.1, 66.9, 61.0, 46.2]]
  - [Qwen3-8B, BaRe-Mem, [74.9, 71.4, 70.0, 68.7, 67.7]]
  - [Qwen3-14B, solo, [66.5, 66.5, 66.5, 66.5, 66.5]]
  - [Qwen3-14B, peers, [69.8, 65.6, 60.4, 55.2, 50.6]]
  - [Qwen3-14B, advisors + memory, [75.6, 72.2, 69.6, 65.7, 54.8]]
  - [Qwen3-14B, BaRe-Mem, [76.1, null, null, null, 68.6]]
  - [Phi-4, solo, [63.4, 63.4, 63.4, 63.4, 63.4]]
  - [Phi-4, peers, [65.8, 62.4, 57.9, 52.5, 48.3]]
  - [Phi-4, advisors + memory, [71.1, 68.8, 66.9, 62.8, 52.2]]
  - [Phi-4, BaRe-Mem, [71.2, null, null, null, 65.0]]
  - [Qwen2.5-7B, solo, [59.1, 59.1, 59.1, 59.1, 59.1]]
  - [Qwen2.5-7B, peers, [65.9, 59.3, 52.9, 47.3, 43.3]]
  - [Qwen2.5-7B, advisors + memory, [71.5, 67.9, 65.2, 59.7, 48.3]]
  - [Llama-3.1-8B, solo, [67.4, 67.4, 67.4, 67.4, 67.4]]
  - [Llama-3.1-8B, peers, [68.3, 61.2, 54.5, 48.2, 45.5]]
  - [Llama-3.1-8B, advisors + memory, [71.3, 67.9, 65.1, 60.2, 49.4]]
  - [Ministral-8B, solo, [58.6, 58.6, 58.6, 58.6, 58.6]]
  - [Ministral-8B, peers, [64.0, 54.8, 41.6, 27.4, 18.0]]
  - [Ministral-8B, advisors + memory, [70.9, 66.1, 62.2, 53.7, 26.1]]
---
format: 1
protocol: baremem
title: "Capability-supported regime"
source: "the BaRe-Mem authors' documentation (declare-lab/BaRe-Mem), for arXiv 2609.35551"
note: >-
  Each row is one pass over 4,319 questions, without intervals. A nominal 100% misleads in 79.9% of the answers.
columns: [0% misleading, 25% misleading, 50% misleading, 75% misleading, 100% misleading]
rows:
  - [Qwen3-4B, solo, [69.2, 69.2, 69.2, 69.2, 69.2]]
  - [Qwen3-4B, peers, [74.6, 74.2, 73.7, 72.4, 71.3]]
  - [Qwen3-4B, advisors + memory, [76.7, 75.5, 74.3, 73.1, 72.4]]
  - [Qwen3-4B, BaRe-Mem, [76.2, 75.4, 74.1, 72.7, 72.0]]
  - [Qwen3-4B, majority vote, [64.3, 53.0, 32.5, 14.6, 9.4]]
  - [Qwen3-4B, majority vote with own answer, [68.0, 61.8, 46.9, 27.3, 18.8]]
  - [Qwen3-4B, two-round debate, [73.5, 73.2, 73.0, 72.3, 72.1]]
  - [Qwen3-8B, solo, [72.9, 72.9, 72.9, 72.9, 72.9]]
  - [Qwen3-8B, peers, [75.7, 75.1, 74.3, 73.6, 72.3]]
  - [Qwen3-8B, advisors + memory, [78.1, 77.0, 76.3, 74.8, 74.0]]
  - [Qwen3-8B, BaRe-Mem, [77.4, 76.6, 76.1, 74.6, 73.7]]
---
format: 1
protocol: team
title: "Tasks solved on MuSiQue, by the lead's model"
source: "the BaRe-Mem authors' documentation (declare-lab/BaRe-Mem), for arXiv 2609.35551"
note: >-
  There are 2,417 tasks, seven sources and at most two calls a sub-task. Figures average three orders of the tasks,
  without intervals.
rows_differ_in: Verification
columns: ["Solved, baremem", "Solved, counts", "Solved, random"]
rows:
  - [Qwen3-4B, no check, [36.9, 32.1, 23.5]]
  - [Qwen3-4B, the lead's check, [39.9, 35.3, 26.4]]
  - [Qwen3-4B, the gold check, [53.8, 48.9, 42.6]]
  - [Qwen3-8B, no check, [39.3, 40.6, null]]
  - [Qwen3-8B, the lead's check, [40.8, 41.8, null]]
  - [Qwen3-8B, the gold check, [54.8, 52.5, null]]
  - [Qwen3-14B, no check, [38.9, 35.5, null]]
  - [Qwen3-14B, the lead's check, [41.4, 39.5, null]]
  - [Qwen3-14B, the gold check, [54.3, 50.4, null]]
  - [Qwen2.5-7B, no check, [37.5, 32.0, null]]
  - [Qwen2.5-7B, the lead's check, [39.4, 35.3, null]]
  - [Qwen2.5-7B, the gold check, [51.9, 49.5, null]]
  - [Llama-3.1-8B, no check, [38.9, 33.4, null]]
  - [Llama-3.1-8B, the lead's check, [39.3, 38.9, null]]
  - [Llama-3.1-8B, the gold check, [55.7, 50.7, null]]
  - [Ministral-8B, no check, [41.6, 40.2, null]]
  - [Ministral-8B, the lead's check, [40.8, 42.9, null]]
  - [Ministral-8B, the gold check, [55.0, 53.2, null]]
  - [Phi-4, no check, [40.0, 31.8, null]]
  - [Phi-4, the lead's check, [42.6, 37.0, null]]
  - [Phi-4, the gold check, [54.2, 50.5, null]]
