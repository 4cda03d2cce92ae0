- id: shardctl-waivers
  name: check waivers
  description: Finds broken, duplicate and dead entries in waives.txt.
  # pre-commit starts it at the top of the repository, wherever the project is.
  entry: shardctl waivers check --all-projects
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  # Deleting or renaming a test can kill a waiver, and pre-commit passes no deleted files.
  always_run: true
  pass_filenames: false
