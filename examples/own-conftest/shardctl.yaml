# A project whose conftest applies lists and waivers itself. Its tests need no GPU.
rootdir: tests/integration
entries:
  - {prefix: unittest/, id: "test_unittests.py::test_unittests_v2[{entry}]"}
waivers:
  bug-url: https://bugs.example.com/{id}
platforms:
  sm90:
pytest:
  test-list-option: --test-list
  waives-file-option: --waives-file
  args:
    - --test-prefix={stage}
    - --output-dir={output_dir}
    - --junit-xml={output_dir}/results.xml
stages:
  - name: H100-PyTorch
    splits: 2
    test-list: lists/h100.txt
