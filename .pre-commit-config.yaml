repos:
  - repo: local
    hooks:
      - id: shardctl-waivers
        name: check waivers
        entry: shardctl waivers check
        language: system
        pass_filenames: false
        always_run: true
