name: tests
on:
  push: {branches: [main]}
  pull_request:
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: {persist-credentials: false}
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with: {python-version: "3.12"}
      - run: pip install -e '.[test,lint]' && ruff check && ruff format --check && mypy && lint-imports
      - id: plan
        run: |
          mkdir -p .shardctl/rendered
          shardctl bot "/bot run" --format matrix --record results > .shardctl/rendered/matrix.json
          echo "matrix=$(cat .shardctl/rendered/matrix.json)" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with: {name: rendered, path: .shardctl/rendered, include-hidden-files: true, overwrite: true}
  shards:
    needs: plan
    uses: ./.github/workflows/shards.yml
    with:
      matrix: ${{ needs.plan.outputs.matrix }}
  verify:
    needs: shards
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: {persist-credentials: false}
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with: {python-version: "3.12"}
      - run: pip install .
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with: {pattern: results-*, path: results}
      - id: verify
        env:
          SHARDS: ${{ needs.shards.result }}
        run: |
          shardctl report results --durations-path durations/tests.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          shardctl verify results
          [ "$SHARDS" = success ]
