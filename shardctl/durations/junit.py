"""Reads JUnit XML. pytest writes `a/b.py::C::t` as class `a.b.C`, which loses where the path ends."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import junitparser

from shardctl.durations.results import Attempt, Result
from shardctl.errors import ShardctlError
from shardctl.files import read_text, shown
from shardctl.ids import digest, function_of, own_name

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


class IdRecovery:
    """Gives an id only if exactly one known test, or else exactly one file, fits."""

    def __init__(self, rootdir: Path, known: Mapping[str, str]) -> None:
        """`known` gives each test's id by the id that it runs under."""
        self._rootdir = rootdir
        self._owners: dict[str, list[str]] = {}
        self._known: dict[tuple[str, str], set[str]] = {}
        for test, own_id in known.items():
            path, *classes = function_of(test).split("::")[:-1] or [""]
            classname = ".".join([path.replace("/", ".").removesuffix(".py"), *classes])
            name = _NOT_IN_XML.sub(lambda found: f"#x{ord(found[0]):02X}", own_name(test))
            self._known.setdefault((classname, name), set()).add(own_id)

    def _on_disk(self, folder: str, parts: list[str]) -> Iterator[str]:
        for end in range(1, len(parts) + 1):
            path = folder + ".".join(parts[:end])  # a name may hold dots of its own
            for file in (f"{path}.py", path):
                if (self._rootdir / file).is_file():
                    yield "::".join([file, *parts[end:]])
            if parts[end - 1] and (self._rootdir / path).is_dir():
                yield from self._on_disk(f"{path}/", parts[end:])

    def recover(self, classname: str, name: str) -> str | None:
        if known := self._known.get((classname, name)):
            return next(iter(known)) if len(known) == 1 else None
        if classname not in self._owners:
            plausible = len(classname) < 250 and "/" not in classname
            self._owners[classname] = list(self._on_disk("", classname.split("."))) if plausible else []
        owners = self._owners[classname]
        return f"{owners[0]}::{name}" if len(owners) == 1 and not re.search("#x[01][0-9A-F]", name) else None


def _outcome(case: Any) -> tuple[str, dict[str, Any]]:
    outcome, extra = "passed", {}
    for part in case.result:
        if not isinstance(part, junitparser.Skipped):
            where = re.findall(r"(?m)^(\S+:\d+): ", part.text or "")
            return "failed", {"message": part.message or ""} | ({"where": where[-1]} if where else {})
        outcome = "xfailed" if part.type == "pytest.xfail" else "skipped"
        if (part.message or "").startswith("waived: "):
            extra = {"bug": part.message.removeprefix("waived: "), "lifted": False}
    return outcome, extra


def _attempt(name: str, text: str, ids: IdRecovery, only_failures: bool) -> Attempt:
    document: Any = junitparser.JUnitXml.fromstring(text.lstrip())
    suites = [document] if isinstance(document, junitparser.TestSuite) else list(document)
    results: dict[str, Result] = {}
    unmatched, errors, platforms, clock = [], [], [], 0.0
    for case in (case for suite in suites for case in suite):
        outcome, extra = _outcome(case)
        if not case.classname:  # a module that failed or skipped itself while it was collected
            errors += [f"{case.name} failed to collect"] * (outcome == "failed")
            continue
        if only_failures and outcome != "failed":
            continue
        test = ids.recover(case.classname, case.name or "")
        if test is None:
            unmatched.append(f"{case.classname}.{case.name}")
            continue
        for item in case.child(junitparser.Properties) or ():
            if item.name == "shardctl_lifted":
                extra["lifted"], platforms = True, [tag for tag in (item.value or "").split(",") if tag]
        # A second entry is a rerun, or a teardown error after a failure.
        if test not in results or results[test].outcome != "failed":
            extra |= {"reruns": 1} if test in results else {}
            results.pop(test, None)
            results[test] = Result(test, clock, outcome, call=case.time or 0.0, extra=extra or None)
        clock += case.time or 0.0
    stamp = suites[0].timestamp if suites else None
    started = datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp() if stamp else 0.0
    facts: dict[str, Any] = {"platforms": platforms, "errors": errors, "unmatched": unmatched}
    return Attempt(name, digest([text]), started, list(results.values()), **facts)


def read_junit(path: Path, ids: IdRecovery, only_failures: bool = False) -> Attempt:
    try:
        return _attempt(shown(path), read_text(path), ids, only_failures)
    except (SyntaxError, ValueError, TypeError, RecursionError, junitparser.JUnitXmlError) as error:
        raise ShardctlError(f"{shown(path)} is not JUnit XML: {error}") from None
