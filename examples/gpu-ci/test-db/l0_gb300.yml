version: 0.0.1
l0_gb300:
- condition:
    ranges:
      system_gpu_count: {gte: 8}
    wildcards:
      gpu: '*gb300*'
    terms: {stage: post_merge}
  tests:
  - perf/test_serving.py::test_throughput[2p1d] TIMEOUT (90)
  - perf/test_serving.py::test_throughput[4p2d] TIMEOUT (120)
