version: 0.0.1
l0_h100:
- condition:
    ranges:
      system_gpu_count: {gte: 1, lte: 1}
    wildcards:
      gpu: ['*h100*', '*h200*']
    terms: {stage: pre_merge, backend: pytorch}
  tests:
  - unittest/api -k "load"
  - accuracy/test_models.py::TestSmall::test_bf16
  - accuracy/test_models.py::TestSmall::test_fp8[cache=off] TIMEOUT (30)
  - accuracy/test_models.py::TestSmall::test_fp8[cache=on] TIMEOUT (30) ISOLATION
  - accuracy/test_models.py::test_chat
- condition:
    ranges:
      system_gpu_count: {gte: 4}
    terms: {stage: pre_merge}
  tests:
  - accuracy/test_models.py::TestSmall::test_bf16
  - accuracy/test_models.py::test_tensor_parallel
