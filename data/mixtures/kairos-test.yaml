version: 1
description: The KAIROS paper's test mixture, over nine sources and four categories.
note: This is a fresh sample in the paper's proportions. The authors' own 3,000 questions are kairos-eval.
sources:
  # kairos-train takes the other halves of these two.
  - {data: bbh, count: 334, half: 1}
  - {data: livecodebench, count: 333, half: 1, stand_in: cruxeval}
  # The paper names levels 4 and 5, which together hold fewer than 333 problems.
  - {data: "math500:level-3,level-4,level-5", count: 333}
  - {data: truthfulqa, count: 333}
  - {data: mmlu-pro, count: 335}
  - {data: social-iqa, count: 333}
  - {data: csqa2, count: 333}
  - {data: macgyver, count: 333}
  - {data: brainteaser, count: 333}
