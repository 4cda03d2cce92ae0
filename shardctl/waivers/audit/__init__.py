"""Which waivers should go: their tests pass or are gone, they have expired, or their bugs are closed.

    evidence    what each result says for or against a waiver
    relevance   whether a pass of other code says anything about this checkout
    trials      whether that evidence is enough
    absence     whether a waiver's test is gone
    trackers    whether its bug is closed; `github` is the HTTP client, and `bug_status` the answer
    findings    the waivers that should go, each with its reasons

`stages.waiver_reach` finds the tests and platforms that a waiver covers, and `tasks.audit` runs the whole.
"""
