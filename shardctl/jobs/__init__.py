"""Running shards, on this machine and on Slurm.

A `run` is a folder with one `job` for each shard. `create` makes it, and `complete` takes it to its end:
`leftovers` finds what is still to run, `prepare` makes a `script` for that, the `runner` has one of the
`backends` run the scripts and waits for `late_files`, and `ending` says how each of them went.

`status`, `cancel` and `verdict` work on that folder from any other process.
"""
