name: shards
# Runs a matrix from `shardctl bot --format matrix`, with a token that can only read.
on:
  workflow_call:
    inputs:
      matrix: {type: string, required: true}
      ref: {type: string, default: ""}
      fail-fast: {type: boolean, default: false}
permissions:
  contents: read
jobs:
  shard:
    name: ${{ matrix.stage }}
    runs-on: ubuntu-latest
    timeout-minutes: ${{ matrix.timeout }}
    strategy:
      fail-fast: ${{ inputs.fail-fast }}
      matrix: ${{ fromJSON(inputs.matrix) }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: ${{ inputs.ref }}
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with: {python-version: "3.12"}
      - run: pip install -e '.[test]'
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with: {name: rendered, path: .shardctl/rendered}
      - uses: ./.github/actions/shard
        with:
          command: ${{ matrix.command }}
      - if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: results-${{ strategy.job-index }}-${{ github.run_attempt }}
          path: results
