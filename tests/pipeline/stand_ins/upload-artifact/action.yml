name: upload-artifact
description: Copies a folder into the store. As on GitHub, a name can be used once, and hidden files must be asked for.
inputs:
  name: {description: The artifact's name.}
  path: {description: A folder.}
  include-hidden-files: {description: Must be true for a hidden folder.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        ARTIFACT: ${{ env.STAND_IN_STORE }}/artifacts/${{ inputs.name }}
        UPLOADED: ${{ inputs.path }}
      run: |
        [ "${{ inputs.include-hidden-files }}" = true ]
        [ -d "$UPLOADED" ] || exit 0
        [ -z "$STAND_IN_LOSES" ] || [ ! -e "$UPLOADED/$STAND_IN_LOSES" ] || exit 0
        mkdir "$ARTIFACT"
        cp -r "$UPLOADED/." "$ARTIFACT"
