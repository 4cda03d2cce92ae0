name: cache/save
description: Copies a folder into the store, unless its key is taken.
inputs:
  path: {description: A folder.}
  key: {description: The entry's key.}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        entry="$STAND_IN_STORE/cache/${{ inputs.key }}"
        [ -e "$entry" ] || cp -r "${{ inputs.path }}" "$entry"
