version: 1
description: The validation sets of seven SuperGLUE tasks.
sources:
  - {data: boolq, count: 3270}
  - {data: cb, count: 56}
  - {data: copa, count: 100}
  - {data: multirc, count: 4848}
  - {data: rte, count: 277}
  - {data: wic, count: 638}
  - {data: wsc, count: 104}
