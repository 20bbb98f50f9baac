version: 1
description: Short questions from four sources, on which a 3B model is often wrong. The published leaderboard uses them.
sources:
  - {data: openbookqa, count: 64}
  - {data: csqa2, count: 50}
  - {data: social-iqa, count: 26}
  - {data: sciq, count: 20}
