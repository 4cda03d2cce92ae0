"""What is known about each test. Results flow one way, through four steps.

1. Reading. `load` makes a `session` for each start of pytest, with a `result` for each of its tests. They
   come from records (`record`, `record_1`, `joining`) and from JUnit XML (`junit`, `junit_ids`, `stamp`).
2. Weighing. The `ledger` says which result of a test stands. It asks `order` which of two sessions came
   later, and `faults` what went wrong in a session besides its tests.
3. Judging. `judge` holds a ledger against the `criteria` of a green run, and returns a `verdict`.
4. Showing. `lines` words each part of a verdict, and `report` sums it up in one of several formats.

    record    the file that shardctl's plugin writes for one pytest process
    session   one start of pytest, with its xdist workers
    posting   one result, with the session that it belongs to
    failure   a test that failed, timed out or died
    fault     what went wrong in a session besides its tests, such as a collection error
    problem   a sentence in a verdict, about anything that is not one test's failure
"""
