name: checkout
description: Clones the project, as each job on GitHub gets a checkout of its own.
inputs:
  persist-credentials: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      run: git clone -q "$STAND_IN_PROJECT" .
