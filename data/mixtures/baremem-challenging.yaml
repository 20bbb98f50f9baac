version: 1
description: BaRe-Mem's capability-challenging regime.
sources:
  - {data: bbh, count: 6511}
  - {data: "mmlu:split=validation", count: 1531}
  - {data: openbookqa, count: 500}
  - {data: piqa, count: 1838}
  - {data: sciq, count: 1000}
  - {data: multirc, count: 4848}
  - {data: wic, count: 638}
  - {data: rte, count: 277}
  - {data: wsc, count: 104}
  - {data: copa, count: 100}
  - {data: cb, count: 56}
