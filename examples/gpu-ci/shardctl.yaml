# A project shaped like a GPU CI. Its tests need no GPU.
rootdir: tests
entries:
  - {prefix: unittest/, id: "test_unittests.py::test_unittests_v2[{entry}]"}
waivers:
  bug-url: https://bugs.example.com/{id}
platforms:
  sm90:
  windows: sys_platform == "win32"
pytest:
  env: {NCCL_DEBUG: INFO}
stage-defaults:
  backend: pytorch
  durations: durations/all.json
  timeout: 4h
stages:
  - name: H100-PyTorch
    splits: 3
    gpus: 1
    test-db: {file: test-db/l0_h100.yml, match: {gpu: H100}}
  - name: DGX_H100-4_GPUs-PyTorch
    gpus: 4
    test-db: {file: test-db/l0_h100.yml, match: {gpu: H100}}
  - name: GB300-8_GPUs-2_Nodes-PyTorch-Post-Merge
    splits: 2
    when: post-merge
    gpus: 8
    nodes: 2
    test-db: {file: test-db/l0_gb300.yml, match: {gpu: GB300}}
slurm:
  GB300:
    partition: gb300
    segment: 2
    accounts: [{account: ci, qos: high}, {account: ci, qos: normal}]
