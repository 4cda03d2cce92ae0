"""Tells when stages fail for one cause, so that its traceback is shown once."""

import re

#: How pytest marks the lines of a traceback that state the exception.
_MARKED_LINE = re.compile(r"^E +(.*)", re.MULTILINE)
#: Before its collection, and in its hooks, it prints errors as Python and argparse do.
_ERROR_LINE = re.compile(r"^.*(?:error|exception|exit): .*", re.MULTILINE | re.IGNORECASE)


def _causes(stage: str, error: str) -> list[str]:
    """Not the whole text: stages collect different files, so one missing library gives many tracebacks."""
    error = error.removeprefix(f"stage {stage}: ")
    return _MARKED_LINE.findall(error) or _ERROR_LINE.findall(error) or [error]


class Failures:
    def __init__(self) -> None:
        #: The first stage that failed for each cause.
        self._stage_of_cause: dict[str, str] = {}

    def describe(self, stage: str, error: str) -> str:
        """The error itself, or one line if it is long and earlier stages have shown all of its causes."""
        if "\n" not in error:
            return error
        first = dict.fromkeys(
            self._stage_of_cause.setdefault(cause, stage) for cause in _causes(stage, error)
        )
        if stage in first:
            return error
        return f"stage {stage}: fails for the same cause as {' and '.join(first)}"
