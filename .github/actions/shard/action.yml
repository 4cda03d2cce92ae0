name: Run a shard
description: Selects one shard with shardctl and runs it. Install shardctl and the project first.
inputs:
  command:
    description: The shard's command from `shardctl bot --format matrix`. Prefer it, as all shards then share one split.
    default: ""
  stage:
    description: Without a command, a numbered stage of shardctl.yaml.
    default: ""
  splits:
    description: Without a stage, the number of shards.
    default: ""
  group:
    description: The shard, from 1.
    default: ""
  record:
    description: Without a command, the folder for the shard's results.
    default: results
runs:
  using: composite
  steps:
    - id: run
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        STAGE: ${{ inputs.stage }}
        SPLITS: ${{ inputs.splits }}
        GROUP: ${{ inputs.group }}
        RECORD: ${{ inputs.record }}
      run: |
        if [ -z "$COMMAND" ]; then
          options=(${STAGE:+"--stage=$STAGE"} ${SPLITS:+"--splits=$SPLITS"} ${GROUP:+"--group=$GROUP"})
          shardctl select "${options[@]}"
          COMMAND=$(shardctl command "${options[@]}" "--record=$RECORD" --format=shell)
        fi
        eval "$COMMAND"
