stages:
  - name: Linux-Tests
    splits: 4
    args: [tests]
    durations: durations/tests.json
    timeout: 30m
