name: download-artifact
description: Copies artifacts out of the store. As on GitHub, each that fits a pattern gets a folder of its name.
inputs:
  name: {description: The name of one artifact.}
  pattern: {description: A glob for several.}
  path: {description: Where they go.}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p "${{ inputs.path }}"
        if [ -n "${{ inputs.name }}" ]; then
          cp -r "$STAND_IN_STORE/artifacts/${{ inputs.name }}/." "${{ inputs.path }}"
        else
          find "$STAND_IN_STORE/artifacts" -maxdepth 1 -name "${{ inputs.pattern }}" -exec cp -r {} "${{ inputs.path }}" \;
        fi
