name: pipeline
# Plans once, runs the shards, verifies them and posts the report. `shardctl init --ci github` writes a caller.
on:
  workflow_call:
    inputs:
      python:
        description: The version of Python.
        type: string
        required: true
      runs-on:
        description: The runners' label.
        type: string
        default: ubuntu-latest
      runners:
        description: Other runners for some stages, as a JSON object from a platform to a label or a list of labels.
        type: string
        default: "{}"
      install:
        description: A bash script that installs the project into the active environment, and starts what it needs.
        type: string
        default: ""
      plan:
        description: The options of `shardctl ci plan`, as in bash.
        type: string
        default: ""
      after:
        description: A bash script to run after the report, such as one that uploads the coverage.
        type: string
        default: ""
      working-directory:
        description: The project's folder in the repository.
        type: string
        default: .
    secrets:
      variables:
        description: The secrets that the tests need, as a JSON object from a variable's name to its value.
        required: false
permissions:
  contents: read
defaults:
  run:
    shell: bash
env:
  FOLDER: ${{ inputs.working-directory }}/.shardctl/ci
  ON_DEFAULT_BRANCH: >-
    ${{ github.event_name == 'push' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch) }}
jobs:
  plan:
    runs-on: ${{ inputs.runs-on }}
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      cache: ${{ steps.names.outputs.cache }}
      artifacts: ${{ steps.names.outputs.artifacts }}
    steps:
      - &checkout
        uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: {persist-credentials: false}
      - &python
        uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: ${{ inputs.python }}
      - &secrets
        name: Pass the secrets on
        env:
          VARIABLES: ${{ secrets.variables }}
        shell: python
        run: |
          import json, os, uuid
          with open(os.environ["GITHUB_ENV"], "a", encoding="utf-8") as later_steps:
              for name, value in json.loads(os.environ["VARIABLES"] or "{}").items():
                  if not value:  # as in a fork's pull request
                      continue
                  for line in value.splitlines():
                      if line.strip("{}[], "):  # GitHub drops an output that holds masked text, as the matrix would
                          print("::add-mask::" + line.replace("%", "%25"))
                  end = uuid.uuid4().hex
                  later_steps.write(f"{name}<<{end}\n{value}\n{end}\n")
      - &install
        name: Install
        working-directory: ${{ inputs.working-directory }}
        env:
          INSTALL: ${{ inputs.install }}
          SHARDCTL: git+${{ github.server_url }}/${{ job.workflow_repository }}@${{ job.workflow_sha }}
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          scripts=$RUNNER_TEMP/venv/bin
          [ -d "$scripts" ] || scripts=$RUNNER_TEMP/venv/Scripts
          echo "$scripts" >> "$GITHUB_PATH"
          # shellcheck source=/dev/null
          . "$scripts/activate"
          eval "$INSTALL"
          # The version that this workflow came with, unless the project has brought its own.
          pip show -q shardctl 2> /dev/null || pip install "$SHARDCTL"
      - id: names
        name: Name this call's cache and artifacts
        env:
          INPUTS: ${{ toJSON(inputs) }}
        run: |
          call=$(git hash-object --stdin <<<"$INPUTS" | cut -c1-8)
          python=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2], end="")')
          {
            echo "platform=shardctl-$RUNNER_OS-$python"
            echo "cache=shardctl-$RUNNER_OS-$python-$call"
            echo "artifacts=shardctl-$RUNNER_OS-$python-$call-$GITHUB_RUN_ATTEMPT"
          } >> "$GITHUB_OUTPUT"
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ env.FOLDER }}/durations
          key: ${{ steps.names.outputs.cache }}-${{ github.run_id }}
          restore-keys: |
            ${{ steps.names.outputs.cache }}-
            ${{ steps.names.outputs.platform }}-
      - id: plan
        name: Plan
        working-directory: ${{ inputs.working-directory }}
        env:
          OPTIONS: ${{ inputs.plan }}
        run: |
          [ "$ON_DEFAULT_BRANCH" != true ] || OPTIONS="--post-merge $OPTIONS"
          matrix=$(eval "shardctl ci plan --format matrix $OPTIONS")
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ steps.names.outputs.artifacts }}-plan
          path: ${{ env.FOLDER }}
          include-hidden-files: true

  shard:
    name: ${{ matrix.shard }}
    needs: plan
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ fromJSON(inputs.runners)[matrix.platform] || inputs.runs-on }}
    timeout-minutes: ${{ matrix.timeout }}
    steps:
      - *checkout
      - *python
      - *secrets
      - *install
      - &download-plan
        uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: ${{ needs.plan.outputs.artifacts }}-plan
          path: ${{ env.FOLDER }}
      - name: Test
        working-directory: ${{ inputs.working-directory }}
        env:
          SHARD: ${{ matrix.shard }}
        run: shardctl ci shard "$SHARD"
      - if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ needs.plan.outputs.artifacts }}-results-${{ matrix.number }}-${{ github.run_attempt }}
          path: ${{ env.FOLDER }}/results
          include-hidden-files: true

  verify:
    needs: [plan, shard]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ${{ inputs.runs-on }}
    steps:
      - *checkout
      - *python
      - *secrets
      - *install
      - *download-plan
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: ${{ needs.plan.outputs.artifacts }}-results-*
          path: ${{ env.FOLDER }}/results
      - name: Report
        working-directory: ${{ inputs.working-directory }}
        run: |
          shardctl ci report
          cat .shardctl/ci/report/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ needs.plan.outputs.artifacts }}-report-${{ github.run_attempt }}
          path: ${{ env.FOLDER }}
          include-hidden-files: true
      - if: env.ON_DEFAULT_BRANCH == 'true'
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ env.FOLDER }}/durations
          key: ${{ needs.plan.outputs.cache }}-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Verify
        working-directory: ${{ inputs.working-directory }}
        env:
          SHARDS: ${{ needs.shard.result }}
        run: |
          shardctl verify .shardctl/ci
          [ "$SHARDS" = success ] || { echo "The shards' jobs ended as: $SHARDS"; exit 1; }
      - if: ${{ !cancelled() && inputs.after != '' }}
        name: After
        working-directory: ${{ inputs.working-directory }}
        env:
          AFTER: ${{ inputs.after }}
        run: eval "$AFTER"
