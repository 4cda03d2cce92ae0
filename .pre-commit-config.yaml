repos:
  - repo: local
    hooks:
      - id: shardctl-waivers
        name: check waivers
        entry: shardctl waivers check
        language: system
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
        pass_filenames: false
        always_run: true
