"""Keeps what a shard writes apart from what other shards write.

    temp_folder    a temporary folder of its own
    junit_file     its JUnit XML, beside its record
    coverage_data  pytest-cov's data, beside its record

Each file also goes where the user asked for it, as a whole copy. Of shards that share a checkout, the last
to end leaves its copy there, until `run` or `shardctl coverage` writes that of them all.
"""
