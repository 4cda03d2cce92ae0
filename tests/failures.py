"""What `report` says of the tests that failed, from records and JUnit XML alike."""


def reported(project, results="r"):
    return project("report", results, "--format", "json").json


def failed(project, results="r"):
    """Each failure, by its test's id without the file."""
    return {one["test"].partition("::")[2]: one for one in reported(project, results)["failures"]}


def failed_as(project, results="r"):
    return {test: failure["outcome"] for test, failure in failed(project, results).items()}
