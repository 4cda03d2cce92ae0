"""Reads JUnit XML. Each `testsuite` element is a session of its own."""

import math
import re
from datetime import datetime
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from shardctl.digests import digest
from shardctl.errors import ShardctlError
from shardctl.masking import Secrets
from shardctl.results import stamp
from shardctl.results.fields import DAMAGE, from_json
from shardctl.results.junit_ids import CaseName, IdRecovery
from shardctl.results.result import FAILURES, WAIVED_REASON, Details, Outcome, Result, Try, Waived
from shardctl.results.session import Header, Origin, Selection, Session, Unmatched


def _try(case: Element, secrets: Secrets) -> Try:
    for part in case:
        if part.tag in ("failure", "error"):
            message = secrets.hide(part.get("message", ""))
            places = re.findall(r"(?m)^(\S+:\d+): ", part.text or "")
            return Try(Outcome.of_failure(message), message, places[-1] if places else "")
    skipped = case.find("skipped")
    if skipped is None:
        return Try(Outcome.PASSED)
    return Try(Outcome.XFAILED if skipped.get("type") == "pytest.xfail" else Outcome.SKIPPED)


def _details(case: Element, last: Try) -> Details:
    waiver, tries = None, []
    skipped = case.find("skipped")
    if skipped is not None and (reason := skipped.get("message", "")).startswith(WAIVED_REASON):
        waiver = Waived(reason.removeprefix(WAIVED_REASON))
    for item in case.iter("property"):
        if item.get("name") == stamp.WAIVER_PROPERTY:
            waiver = from_json(Waived, item.get("value", ""))
        elif item.get("name") == stamp.TRY_PROPERTY:
            tries.append(Try(Outcome.FAILED, item.get("value", "")))
    teardown_failed = last.message.startswith("failed on teardown")
    return Details(last.message, last.where, tuple(tries), waiver, teardown_failed=teardown_failed)


def _retried(earlier: Result, later: Result) -> Result:
    """pytest writes a test twice for a retry, and for a teardown error after a failure."""
    if earlier.outcome in FAILURES and later.details.teardown_failed:
        return earlier._replace(details=replace(earlier.details, teardown_failed=True))
    if later.details.earlier_tries:  # the plugin has listed them
        return later
    return later.after(earlier if earlier.outcome in FAILURES else earlier._replace(outcome=Outcome.FAILED))


def _seconds(case: Element) -> float:
    seconds = float(case.get("time") or 0)
    if not math.isfinite(seconds):
        raise ValueError("not a finite number")
    return seconds


def _started(suite: Element) -> float:
    text = suite.get("timestamp")
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp() if text else 0.0


class JUnitReader:
    def __init__(self, ids: IdRecovery, secrets: Secrets) -> None:
        self._ids, self._secrets = ids, secrets

    def read(self, name: str, text: str) -> list[Session]:
        try:
            root = ElementTree.fromstring(text.lstrip())
            if root.tag not in ("testsuites", "testsuite"):
                raise ValueError(f"its root element is <{root.tag}>")
            suites = [suite for suite in root.iter() if suite.find("testcase") is not None] or [root]
            content = digest([text])
            if len(suites) == 1:
                return [self._session(name, suites[0], content, stamp.read(text))]
            return [
                self._session(f"{name} (suite {number})", suite, f"{content}-{number}", None)
                for number, suite in enumerate(suites, 1)
            ]
        except (SyntaxError, *DAMAGE) as error:
            raise ShardctlError(f"{name} is not JUnit XML: {error}") from None

    def _name(self, case: Element) -> CaseName:
        return CaseName(case.get("classname", ""), self._secrets.hide_in_name(case.get("name", "")))

    def _session(self, name: str, suite: Element, content: str, stamped: stamp.Stamp | None) -> Session:
        # A case without a class is a module that failed, or skipped itself, while it was collected.
        modules = [case for case in suite.iterfind("testcase") if not case.get("classname")]
        cases = [case for case in suite.iterfind("testcase") if case.get("classname")]
        rootdir: str | None
        if stamped:
            session = Session(name, Origin.STAMPED_JUNIT, stamped.header, exit=stamped.exit)
            rootdir = stamped.header.environment.rootdir
        else:
            session = Session(name, Origin.PLAIN_JUNIT, Header(content, _started(suite)))
            rootdir = self._ids.rootdir_of([self._name(case) for case in cases])
        session.rootdir = rootdir or "."
        results = self._results(cases, rootdir, session.unmatched)
        session.lanes.append(results)
        broken = [case for case in modules if _try(case, self._secrets).outcome in FAILURES]
        session.selection = Selection(
            tests=tuple(result.id for result in results),
            lifted_tests=stamped.lifted_tests if stamped else (),
            errors=tuple(f"{case.get('name')} failed to collect" for case in broken),
        )
        return session

    def _results(self, cases: list[Element], rootdir: str | None, unmatched: list[Unmatched]) -> list[Result]:
        results: dict[str, Result] = {}
        clock = 0.0
        for case in cases:
            name, last = self._name(case), _try(case, self._secrets)
            test = self._ids.recover(rootdir, name)
            if test is None:
                unmatched.append(Unmatched(name.classname, name.name, last.outcome))
                continue
            seconds = _seconds(case)
            result = Result(test, clock, last.outcome, call=seconds, details=_details(case, last))
            if test in results:
                result = _retried(results.pop(test), result)
            results[test] = result
            clock += seconds
        return list(results.values())
