name: waivers
on: pull_request
permissions:
  contents: read
jobs:
  waivers:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with: {python-version: "3.12"}
      - run: pip install .
      - id: check
        env:
          BASE: ${{ github.event.pull_request.base.ref }}
        run: |
          status=0
          shardctl waivers check || status=$?
          shardctl waivers conflicts HEAD --base "origin/$BASE" || status=$?
          exit "$status"
