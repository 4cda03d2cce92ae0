name: setup-python
description: Leaves the Python that is on PATH.
inputs:
  python-version: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      run: python --version
