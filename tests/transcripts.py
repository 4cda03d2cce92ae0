"""Runs the commands of a page of the docs in one bash, and compares their output with what the page shows.

A `console` block holds `$ command` lines, each followed by its stdout and stderr. A command may go on over
several lines, as in bash. It may fail only if the next command is `echo $?`. An `sh` block holds commands
that must succeed, and whose output the page does not show.
"""

import re
import shlex
import subprocess
from typing import NamedTuple

BLOCK = re.compile(r"(?ms)^```(?P<language>console|sh)\n(?P<text>.*?)^```")
# .ci/run runs the README's two set-up commands, one of which is what runs the tests.
SET_UP = "python3 -m venv"
SHOWN_ROOT = "/path/to/project"
ENVIRONMENT = {
    "COLUMNS": "100",
    # As on a terminal, where stdout does not fall behind stderr.
    "PYTHONUNBUFFERED": "1",
}

# The examples' tests are quick and their durations files say 10 s or more, so a shorter time was measured.
MEASURED_TIME = r"(?<![\w.])(?:\d(?:\.\d+)?s|\d+ms)\b"
# What a page may show, and what a run may print in its place.
VARYING = {
    r"\.\.\.": r".*",
    r" +": r" +",
    r"={3,}": r"=+",
    r"_{3,}": r"_+",
    r"!{3,}": r"!+",
    MEASURED_TIME: r"(?:[\d.]+m?s|\d+m\d+s)",
    r"\b\d{8}-\d{6}-[0-9a-f]{4}\b": r"\d{8}-\d{6}-[0-9a-f]{4}",  # a run's name
    r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}\b": r"[0-9a-f]{7,}",  # a digest or a commit
    r"\bpy3\d+\b": r"py3\d+",
}
# On a line with a measured time, these follow from that time: a share, a bar, and a cost in hours.
VARYING_WITH_TIME = {r"\d+%": r"\d+%", r"#+ +": r"#* +", r"\b0\.\d+\b": r"[\d.]+"}
SHARES_OF_TIME = r"\d+% start-up"


class Step(NamedTuple):
    command: str
    shown: str | None  # None in an `sh` block
    start: int  # where the shown output starts in the page


class Result(NamedTuple):
    step: Step
    printed: str
    status: int

    @property
    def is_as_shown(self):
        return self.step.shown is None or fits(self.step.shown, self.printed)


def steps(page):
    found = []
    for block in BLOCK.finditer(page):
        if block["language"] == "console":
            found += _console_steps(block["text"], block.start("text"))
        elif not block["text"].startswith(SET_UP):
            found.append(Step(f"set -e\n{block['text']}set +e\n", None, block.end("text")))
    return found


def _console_steps(text, position):
    lines = text.splitlines(keepends=True)
    while lines:
        assert lines[0].startswith("$ "), f"a console block must start with a command:\n{text}"
        command = lines.pop(0).removeprefix("$ ")
        while not _is_complete(command):
            assert lines, f"this command does not end:\n{command}"
            command += lines.pop(0)
        shown = ""
        while lines and not lines[0].startswith("$ "):
            shown += lines.pop(0)
        position += len("$ ") + len(command)
        yield Step(command, shown, position)
        position += len(shown)


def _is_complete(command):
    """bash only warns of an open here-document, and accepts a backslash at the end."""
    check = subprocess.run(["bash", "-n"], input=command, capture_output=True, encoding="utf-8")
    return not check.stderr and not command.endswith("\\\n")


def run(page, project):
    """The result of each of the page's steps."""
    folder = project.root.parent / "printed"
    folder.mkdir()
    all_steps = steps(page)
    script = "set -o pipefail\n"
    for number, step in enumerate(all_steps):
        stem = shlex.quote(str(folder / str(number)))
        script += f"{{ {step.command}}} >{stem}.out 2>&1 </dev/null\n"
        # The subshell puts the status back, for a following `echo $?`.
        script += f"step_status=$?; echo $step_status >{stem}.status; (exit $step_status)\n"
    project.bash(script, code=None, env=ENVIRONMENT)

    results = []
    for number, step in enumerate(all_steps):
        printed = (folder / f"{number}.out").read_text(encoding="utf-8")
        status = folder / f"{number}.status"
        assert status.exists(), f"bash ended in:\n{step.command}\n{printed}"
        results.append(Result(step, _tidy(printed, project.root), int(status.read_text())))
    return results


def _tidy(printed, root):
    lines = printed.replace(str(root), SHOWN_ROOT).splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines)


def fits(shown, printed):
    """A line `...` stands for any lines, and `...` within a line for any text."""
    return re.fullmatch("".join(map(_line_pattern, shown.splitlines())), printed) is not None


def _line_pattern(line):
    if line.strip() == "...":
        return r"(?:.*\n)*?"
    varying = dict(VARYING)
    if re.search(MEASURED_TIME, line) or re.search(SHARES_OF_TIME, line):
        varying |= VARYING_WITH_TIME
    stand_ins = list(varying.values())
    pattern = ""
    position = 0
    for found in re.finditer("|".join(f"({shown})" for shown in varying), line):
        pattern += re.escape(line[position : found.start()]) + stand_ins[found.lastindex - 1]
        position = found.end()
    return pattern + re.escape(line[position:]) + r"\n"


def problems(results):
    """What the page gets wrong, or hides."""
    found = []
    next_commands = [result.step.command for result in results[1:]] + [""]
    for result, next_command in zip(results, next_commands, strict=True):
        step = result.step
        if result.status != 0 and next_command != "echo $?\n":
            found.append(f"$ {step.command}{result.printed}exits {result.status}, but no `echo $?` follows")
        elif not result.is_as_shown:
            found.append(f"$ {step.command}--- the page shows\n{step.shown}--- it prints\n{result.printed}")
    return found


def rewritten(page, results):
    """The page with the real output wherever the shown one no longer fits."""
    for result in reversed(results):
        if not result.is_as_shown:
            step = result.step
            output = _keeping_elisions(step.shown, result.printed)
            page = page[: step.start] + output + page[step.start + len(step.shown) :]
    return page


def _keeping_elisions(shown, printed):
    """A line with `...` in it stays if it still fits. One that is only `...` must be put back."""
    elided = [line for line in shown.splitlines(keepends=True) if "..." in line and line.strip() != "..."]
    output = ""
    for line in printed.splitlines(keepends=True):
        output += next((short for short in elided if fits(short, line)), line)
    return output
