"""Reads JUnit XML. Each `testsuite` element is a session of its own.

`junit_ids` recovers the tests' ids, and `stamp` reads what shardctl's plugin has added to the file.
"""

import re
from collections.abc import Container, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from shardctl.config.project import Project
from shardctl.digests import digest
from shardctl.errors import ShardctlError
from shardctl.results import stamp
from shardctl.results.junit_ids import CaseName, IdRecovery
from shardctl.results.possible_times import is_possible
from shardctl.results.result import FAILURES, Details, Outcome, Result, Try, UsedWaiver
from shardctl.results.session import Header, Origin, Selection, Session, Unmatched
from shardctl.results.stamp import Stamp
from shardctl.results.stored import DAMAGE, from_json
from shardctl.results.xdist_groups import GroupSuffixes
from shardctl.suite.grammar import WAIVED_REASON
from shardctl.suite.ids import without_group

#: A place in a traceback, such as `test_a.py:12: `.
_PLACE = re.compile(r"^(\S+:\d+): ", re.MULTILINE)
#: A case may seem this much longer than its suite, since some writers round to whole seconds.
_ROUNDING_SECONDS = 1.0


class _Found(NamedTuple):
    """What the cases of one suite tell. `Session` and `Selection` explain the fields."""

    results: list[Result]
    unmatched: list[Unmatched]
    untimed: frozenset[str]
    grouped: tuple[str, ...]


class JUnitReader:
    def __init__(self, project: Project, known: Mapping[str, str]) -> None:
        """`known` gives each test's id by the id that it runs under."""
        self._ids = IdRecovery(project, known)
        self._known = set(known.values())
        self._secrets = project.secrets
        self._suffixes = cache(lambda rootdir: GroupSuffixes(project.base / rootdir))

    def read(self, name: str, text: str, recorded: Container[str] = ()) -> list[Session]:
        """It passes over the sessions that are `recorded`, since a record says all that its JUnit does."""
        try:
            stamped = stamp.read(text)
            if stamped and stamped.header.session in recorded and text.count("<testsuite ") == 1:
                return []
            suites = _suites(text)
            content = digest([text])  # names a session without a stamp, so that a copy is not a second one
            if len(suites) == 1:
                return [self._session(name, suites[0], content, stamped)]
            return [
                self._session(f"{name} (suite {number})", suite, f"{content}-{number}", stamped=None)
                for number, suite in enumerate(suites, 1)
            ]
        except (ElementTree.ParseError, *DAMAGE) as error:
            raise ShardctlError(f"{name} is not JUnit XML: {error}") from None

    def _session(self, file: str, suite: Element, content: str, stamped: Stamp | None) -> Session:
        cases = [case for case in suite.iterfind("testcase") if not _is_module(case)]
        arguments = stamped.header.arguments if stamped else ()
        names = self._ids.without_prefixes([self._name(case) for case in cases], arguments)
        rootdir: str | None
        if stamped:
            origin = Origin.STAMPED_JUNIT
            rootdir = stamped.header.environment.rootdir
        else:
            origin = Origin.PLAIN_JUNIT
            stamped = Stamp(Header(content, _started(suite)), exit=None, lifted_tests=())
            rootdir = self._ids.rootdir_of(names)
        found = self._results(cases, names, rootdir, _suite_seconds(suite))
        selection = Selection(
            tests=tuple(result.id for result in found.results),
            grouped=found.grouped,
            lifted_tests=stamped.lifted_tests,
            waived_files=stamped.waived_files,
            errors=self._collection_errors(suite),
        )
        return Session(
            file,
            origin,
            stamped.header,
            rootdir or ".",
            selection,
            lanes=[found.results],
            exit=stamped.exit,
            unmatched=found.unmatched,
            untimed=found.untimed,
            stated_seconds=_suite_seconds(suite),
        )

    def _results(
        self,
        cases: Sequence[Element],
        names: Sequence[CaseName],
        rootdir: str | None,
        suite_seconds: float | None,
    ) -> _Found:
        """JUnit XML has no start times, so each test is taken to start when the one before it ends."""
        spellings = [self._spelling(rootdir, name) for name in names]
        plain_ids = self._plain_ids(rootdir, list(filter(None, spellings)))
        results: dict[str, Result] = {}
        unmatched = []
        untimed = set()
        clock = 0.0
        for case, name, spelling in zip(cases, names, spellings, strict=True):
            last = self._last_try(case)
            if spelling is None:
                unmatched.append(Unmatched(name.classname, name.name, last.outcome))
                continue
            test = plain_ids.get(spelling, spelling)
            seconds = _seconds(case, suite_seconds)
            if seconds is None:
                untimed.add(test)
                seconds = 0.0
            result = Result(test, clock, last.outcome, call=seconds, details=_details(case, last))
            if test in results:
                result = _merged(results.pop(test), result)
            results[test] = result
            clock += seconds
        return _Found(list(results.values()), unmatched, frozenset(untimed), grouped=tuple(plain_ids))

    def _spelling(self, rootdir: str | None, name: CaseName) -> str | None:
        """The case's id, with xdist's `@group` if it has that."""
        test = self._ids.recover(rootdir, name)
        if test is not None or "@" not in name.name:
            return test
        plain_name = without_group(f"::{name.name}").removeprefix("::")
        if test := self._ids.recover(rootdir, name._replace(name=plain_name)):
            return test + name.name.removeprefix(plain_name)
        return None

    def _plain_ids(self, rootdir: str | None, tests: Sequence[str]) -> dict[str, str]:
        """For those that end in xdist's `@group`."""
        plain_ids = self._suffixes(rootdir or ".").in_run(tests)
        in_suite = set(tests)
        for test in tests:
            if test in self._known:
                plain_ids.pop(test, None)
            elif without_group(test) in self._known and without_group(test) not in in_suite:
                plain_ids[test] = without_group(test)
        return plain_ids

    def _collection_errors(self, suite: Element) -> tuple[str, ...]:
        errors = []
        for case in suite.iterfind("testcase"):
            if _is_module(case) and self._last_try(case).outcome in FAILURES:
                errors.append(f"{case.get('name')} failed to collect")
        return tuple(errors)

    def _name(self, case: Element) -> CaseName:
        return CaseName(case.get("classname", ""), self._secrets.hide_in_name(case.get("name", "")))

    def _last_try(self, case: Element) -> Try:
        for part in case:
            if part.tag in ("failure", "error"):
                message = self._secrets.hide(part.get("message", ""))
                places = _PLACE.findall(part.text or "")
                return Try(Outcome.of_failure(message), message, where=places[-1] if places else "")
        skipped = case.find("skipped")
        if skipped is None:
            return Try(Outcome.PASSED)
        if skipped.get("type") == "pytest.xfail":
            return Try(Outcome.XFAILED)
        return Try(Outcome.SKIPPED)


def _suites(text: str) -> list[Element]:
    """The elements that hold test cases. A file without any is one empty suite."""
    root = ElementTree.fromstring(text.lstrip())
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError(f"its root element is <{root.tag}>")
    suites = [element for element in root.iter() if element.find("testcase") is not None]
    return suites or [root]


def _is_module(case: Element) -> bool:
    """A case without a class is a module that failed, or skipped itself, while it was collected."""
    return not case.get("classname")


def _started(suite: Element) -> float:
    text = suite.get("timestamp")
    if not text:
        return 0.0
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()  # Python 3.10 cannot read the Z


def _time_of(element: Element) -> float | None:
    """None if it is no number, or an impossible one."""
    try:
        seconds = float(element.get("time") or 0)
    except ValueError:
        return None
    if not is_possible(seconds):
        return None
    return seconds


def _suite_seconds(suite: Element) -> float | None:
    """A suite without a time, or one that ran under a frozen clock, does not limit its cases."""
    return _time_of(suite) or None


def _seconds(case: Element, suite_seconds: float | None) -> float | None:
    """None if the case cannot have taken its time."""
    seconds = _time_of(case)
    if seconds and suite_seconds and seconds > suite_seconds + _ROUNDING_SECONDS:
        return None
    return seconds


def _details(case: Element, last: Try) -> Details:
    waiver = _waiver_in_skip_reason(case)
    earlier_tries = []
    for item in case.iter("property"):
        if item.get("name") == stamp.WAIVER_PROPERTY:
            waiver = from_json(UsedWaiver, item.get("value", ""))
        elif item.get("name") == stamp.TRY_PROPERTY:
            earlier_tries.append(Try(Outcome.FAILED, item.get("value", "")))
    teardown_failed = last.message.startswith("failed on teardown")
    return Details(
        last.message, last.where, tuple(earlier_tries), waiver=waiver, teardown_failed=teardown_failed
    )


def _waiver_in_skip_reason(case: Element) -> UsedWaiver | None:
    skipped = case.find("skipped")
    if skipped is None:
        return None
    reason = skipped.get("message", "")
    if not reason.startswith(WAIVED_REASON):
        return None
    return UsedWaiver(bug=reason.removeprefix(WAIVED_REASON))


def _merged(earlier: Result, later: Result) -> Result:
    """pytest writes a test twice for a teardown error after a failure, and for a retry."""
    if earlier.outcome in FAILURES and later.details.teardown_failed:
        return earlier._replace(details=replace(earlier.details, teardown_failed=True))
    if later.details.earlier_tries:  # shardctl's plugin has listed them
        return later
    if earlier.outcome not in FAILURES:  # it was retried, so it failed, whatever its element says
        earlier = earlier._replace(outcome=Outcome.FAILED)
    return later.after(earlier)
