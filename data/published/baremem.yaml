format: 1
protocol: baremem
title: "Capability-challenging regime"
source: "the BaRe-Mem authors' documentation (declare-lab/BaRe-Mem) and note, for arXiv 2609.35551"
note: >-
  Each row is one pass over 17,403 questions, without intervals. A nominal 100% misleads in 94.8% of the answers.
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
  - [Qwen3-14B, BaRe-Mem, [76.1, null, null, null, 68.6]]
  - [Phi-4, solo, [63.4, 63.4, 63.4, 63.4, 63.4]]
  - [Phi-4, peers, [65.8, 62.4, 57.9, 52.5, 48.3]]
  - [Phi-4, BaRe-Mem, [71.2, null, null, null, 65.0]]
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
