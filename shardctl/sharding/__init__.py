"""From a request to the tests of every shard. `tasks.requests` drives these steps.

`inputs` gathers what a `request` says, and `options` settles it. The `splitter` finds the suite and its
durations, and applies one of the algorithms. The result is a `split`, which a `plan` keeps on disk. Inputs
that name a plan skip the steps in the middle, since it holds their results.
"""
