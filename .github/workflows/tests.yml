name: tests
on:
  push: {branches: [main]}
  pull_request:
permissions:
  contents: read
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: {persist-credentials: false}
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with: {python-version: "3.12"}
      - run: pip install -e '.[test,lint]' && ruff check && ruff format --check && mypy && lint-imports
  tests:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.13"]
    uses: ./.github/workflows/pipeline.yml
    with:
      python: ${{ matrix.python }}
      install: pip install -e '.[test]'
  gate:
    needs: [lint, tests]
    if: always() # GitHub counts a skipped check as passed.
    runs-on: ubuntu-latest
    steps:
      - run: test "$RESULTS" = success,success
        env:
          RESULTS: ${{ join(needs.*.result, ',') }}
