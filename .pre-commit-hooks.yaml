- id: shardctl-waivers
  name: check waivers
  description: Finds broken, duplicate and dead entries in waives.txt.
  entry: shardctl waivers check
  language: python
  # Deleting or renaming a test can kill a waiver, and pre-commit passes no deleted files.
  always_run: true
  pass_filenames: false
