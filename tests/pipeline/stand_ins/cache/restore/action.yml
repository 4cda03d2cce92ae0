name: cache/restore
description: Restores the newest entry whose key starts with the first of the keys that has one.
inputs:
  path: {description: A folder.}
  key: {description: The first key to try.}
  restore-keys: {description: The others.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEYS: ${{ inputs.key }} ${{ inputs.restore-keys }}
      run: |
        for key in $KEYS; do
          entry=$(ls -dt "$STAND_IN_STORE/cache/$key"* 2> /dev/null | head -1) || continue
          mkdir -p "${{ inputs.path }}"
          cp -r "$entry/." "${{ inputs.path }}"
          break
        done
