"""Reads a `/bot` comment as people type it."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

from shardctl.errors import ShardctlError, nearest

MAX_COMMENT = 65_536  # GitHub's own limit
FLAG, LIST, TEXT, TEXTS, OPTIONAL = "", '"A, B"', '"TEXT"', "VALUE", "[ID]"

#: Each command's options: the value that they take, and what they do.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "run": {
        "--post-merge": (FLAG, "add the post-merge and multi-GPU stages"),
        "--add-multi-gpu-test": (FLAG, "add the multi-GPU stages"),
        "--only-multi-gpu-test": (FLAG, "keep only the multi-GPU stages"),
        "--disable-multi-gpu-test": (FLAG, "remove the multi-GPU stages"),
        "--gpu-type": (LIST, "keep these platforms"),
        "--test-backend": (LIST, "keep these backends, and stages that have none"),
        "--skip-test": (FLAG, "run no test stage"),
        "--stage-list": (LIST, "run these stages instead; `*` is a wildcard"),
        "--test": (TEXTS, "run the shards that hold this test instead"),
        "--bug": (TEXTS, "run this bug's waived tests, in the shards that hold them, instead"),
        "--extra-stage": (LIST, "add these stages"),
        "--disable-fail-fast": (FLAG, "go on after a failure"),
        "--reuse-test": (OPTIONAL, "passed on to the pipeline"),
        "--disable-reuse-test": (FLAG, "passed on to the pipeline"),
        "--detailed-log": (FLAG, "passed on to the pipeline"),
        "--high-priority": (FLAG, "passed on to the pipeline"),
        "--debug": (FLAG, "passed on to the pipeline; needs exactly one stage"),
    },
    "kill": {},
    "skip": {"--comment": (TEXT, "why the tests are skipped; required")},
    "reuse-pipeline": {},
    "help": {},
}
_BOT = r"/(?i:bot)(?!\S)"
_DASH, _DOUBLE, _SINGLE = "[-\u2013\u2014]", '["\u201c\u201d\u201e]', "['\u2018\u2019]"
# A quote closes only before a space, so an id or a sentence may hold more of them.
_WORD = (
    rf"(?<!\S)(?P<option>{_DASH}[\w-]*)=?"
    rf"|{_DOUBLE}(?P<double>.*?){_DOUBLE},?(?!\S)|{_SINGLE}(?P<single>.*?){_SINGLE},?(?!\S)"
    rf"|(?P<open>{_DOUBLE}|{_SINGLE})|(?P<bare>\S+)"
)


class Comment(NamedTuple):
    command: str
    #: By name, without dashes in front and with `_` inside. Only those that were given.
    options: dict[str, Any]
    notes: Sequence[str] = ()


def _words(line: str) -> list[tuple[bool, str]]:
    """Whether each word is an option, and its text."""
    words = []
    for found in re.finditer(_WORD, line):
        kind = str(found.lastgroup)
        if kind == "open":
            raise ShardctlError(f"a quote is not closed in: {line[found.start() :][:200]}")
        # Phones turn two hyphens into a dash.
        words.append((True, re.sub("^[^-]", "--", found[kind])) if kind == "option" else (False, found[kind]))
    return words


def _value(option: str, kind: str, values: list[str], earlier: Any) -> Any:
    if kind == FLAG or (kind == OPTIONAL and len(values) > 1):
        if values:
            raise ShardctlError(
                f"unexpected '{values[-1]}' after {option}. Put remarks on a line of their own."
            )
        return True
    if kind == OPTIONAL:
        return values[0] if values else True
    if kind == LIST:
        values = [name.strip() for value in values for name in value.split(",")]
    if not any(value.strip() for value in values):
        raise ShardctlError(f"{option} needs a value, as in {option} {kind}.")
    return " ".join(values) if kind == TEXT else [*(earlier or ()), *filter(None, values)]


def parse_comment(text: str) -> Comment:
    if len(text) > MAX_COMMENT:
        raise ShardctlError(f"the comment is longer than {MAX_COMMENT:,} characters.")
    visible = re.sub(r"(?ms)^[ \t]*<!--.*?(?:-->|\Z)", "", text.replace("\ufeff", ""))
    lines = [line.strip().strip("`") for line in visible.splitlines()]
    lines = list(dropwhile(lambda line: not re.match(_BOT, line), lines))
    if not lines:
        raise ShardctlError("the comment has no line that starts with /bot.")
    line = lines.pop(0)
    while line.endswith(",") and lines and re.fullmatch(r"[\w.*-]+(?:, *[\w.*-]+)*,?", lines[0]):
        line += f" {lines.pop(0)}"  # a list of names that goes on
    words = _words(line)[1:]
    command = words[0][1].lower() if words else "help"
    if (True, "--help") in words or (True, "-h") in words:
        return Comment("help", {})
    if command not in COMMANDS:
        raise ShardctlError(f"unknown command '{command}'.{nearest(command, COMMANDS) or ' Try /bot help.'}")
    given: list[tuple[str, list[str]]] = [(command, [])]
    for is_option, word in words[1:]:
        if is_option:
            given.append((word, []))
        else:
            given[-1][1].append(word)
    _value(command, FLAG, given[0][1], None)
    known, options = COMMANDS[command], dict[str, Any]()
    for option, values in given[1:]:
        if option.lower() not in known:
            raise ShardctlError(f"unknown option '{option}' of /bot {command}.{nearest(option, known)}")
        key = option.lower()[2:].replace("-", "_")
        options[key] = _value(option, known[option.lower()][0], values, options.get(key))
    if command == "skip" and "comment" not in options:
        raise ShardctlError('/bot skip needs a reason: --comment "why".')
    later = [other for other in lines if re.match(rf"{_BOT}|(?:--|[\u2013\u2014])[a-z]", other)]
    return Comment(
        command,
        options,
        [f"only the first /bot line counts, so this was ignored: {other[:200]}" for other in later[:3]],
    )
