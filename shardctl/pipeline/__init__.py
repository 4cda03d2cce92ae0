"""The folder that the jobs of a CI pipeline hand on to each other. `tasks/ci/` has the jobs' own steps."""
