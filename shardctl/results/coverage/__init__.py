"""The coverage of all shards together.

    kept       what each session leaves beside its record
    gathering  finds that, for a verdict's shards
    whole      their data in one file, with its total and its reports
    minimum    holds the whole to --cov-fail-under

`whole` imports coverage.py, which only the projects that measure coverage have.
"""
