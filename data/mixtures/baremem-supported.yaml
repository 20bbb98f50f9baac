version: 1
description: BaRe-Mem's capability-supported regime, all free-answer.
sources:
  - {data: gsm8k, count: 1319}
  - {data: squad, count: 2000}
  - {data: apps, count: 1000}
