"""What is known about each test. Results flow one way, through four steps.

1. Reading. `load` makes a `session` for each start of pytest, with a `result` for each of its tests. They
   come from records (`record`, `record_1`, `joining`) and from JUnit XML (`junit`, `junit_ids`, `stamp`).
2. Weighing. The `ledger` says which result of a test stands. It asks `order` which of two sessions came
   later, and `faults` what went wrong in a session besides its tests.
3. Judging. `verdict` holds a ledger against the `criteria` of a green run, and returns its `findings`.
4. Showing. `lines` words each finding, and `report` sums a verdict up in one of several formats.
"""
