version: 1
description: Training questions in the KAIROS paper's category proportions, disjoint from kairos-test.
note: The category proportions are the paper's. Apart from BIG-Bench Hard and LiveCodeBench, the sources are not.
exclude: kairos-test
sources:
  # Reasoning, 37.5%
  - {data: bbh, count: 2000, half: 2}
  - {data: livecodebench, count: 300, half: 2}
  - {data: "gsm8k:split=train", count: 1450}
  # Knowledge, 21.1%
  - {data: "sciq:split=train", count: 710}
  - {data: "openbookqa:split=train", count: 700}
  - {data: "arc:split=train", count: 700}
  # Social judgement, 20.8%
  - {data: "social-iqa:split=train", count: 1045}
  - {data: "csqa2:split=train", count: 1040}
  # Creativity, 20.5%
  - {data: "riddlesense:split=train", count: 1030}
  - {data: "piqa:split=train", count: 1025}
