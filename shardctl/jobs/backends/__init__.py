"""The places that run jobs.

A new one is a class that follows `protocol.Backend`, a member of `jobs.run.BackendName`, which `run --on`
offers, and a case in `choose.backend_of`.
"""
