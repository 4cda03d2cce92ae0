"""The coverage of all shards together.

    session_data  what each session leaves beside its record
    gathering     finds that, for a verdict's shards
    combined      their data in one file, with its total and its reports
    minimum       holds that total to --cov-fail-under

`combined` imports coverage.py, which only the projects that measure coverage have.
"""
