"""What is known about each test.

`load` reads records and JUnit XML into a `session` for each start of pytest. The `ledger` says which
result of a test stands, and the `verdict` whether the run that was asked about is complete and green.
"""
