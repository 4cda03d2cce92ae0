"""Made-up pytest processes, and the files that they leave. The model tests know what really happened."""

import shutil
from dataclasses import dataclass, field
from datetime import datetime, timezone
from xml.etree import ElementTree

from shardctl.checkout.source import Source
from shardctl.enums import StrEnum
from shardctl.results import stamp
from shardctl.results.record import RecordWriter
from shardctl.results.result import Details, Outcome, Result, Try, UsedWaiver
from shardctl.results.roster import Roster
from shardctl.results.session import Environment, Exit, Header, Launch, Machine, RecordState, Selection


class Deed(StrEnum):
    """What a test did."""

    PASSED = "passed"
    #: It failed, and passed on a plugin's second try.
    RETRIED = "retried"
    FAILED = "failed"
    SKIPPED = "skipped"
    DIED = "died"


#: A record's header and selection, which come before the line of its first test.
OPENING_LINES = 2
#: For each `testcase` element that a deed leaves in JUnit XML, the child that marks its outcome, if any.
JUNIT_MARKS = {
    Deed.PASSED: [None],
    Deed.RETRIED: ["failure", None],
    Deed.FAILED: ["failure"],
    Deed.SKIPPED: ["skipped"],
}


@dataclass(eq=False)
class Process:
    name: str
    source: Source
    environment: Environment
    machine_tag: str
    #: Its attempt's place in real time. Ranks share it.
    moment: int = 0
    #: What its machine's clock said when it started. Each test takes a second.
    clock: float = 0.0
    group: int = 1
    splits: int = 1
    launch: Launch = field(default_factory=Launch)
    found: dict[str, RecordState] = field(default_factory=dict)
    roster: Roster | None = None
    #: None if it never collected.
    selection: Selection | None = None
    #: Each test that it began, in order.
    did: dict[str, Deed] = field(default_factory=dict)
    #: The bug under which each test ran with its waiver lifted.
    lifted: dict[str, str] = field(default_factory=dict)
    #: None if it was killed, or crashed.
    status: int | None = None

    @property
    def to_run(self):
        return self.selection.tests if self.selection.only is None else self.selection.only

    @property
    def has_died(self):
        return Deed.DIED in self.did.values()

    def tests_that(self, *deeds):
        return [test for test, deed in self.did.items() if deed in deeds]

    def keep_first_tests(self, number):
        self.did = dict(list(self.did.items())[:number])

    @property
    def header(self):
        return Header(
            session=self.name,
            started=self.clock,
            source=self.source,
            environment=self.environment,
            machine=Machine(f"host-{self.name}", "x86_64", tags=(self.machine_tag,)),
            launch=self.launch,
            found=self.found,
            group=self.group,
            splits=self.splits,
            roster=self.roster,
        )

    @property
    def exit(self):
        if self.status is None:
            return None
        return Exit(self.status, seconds=len(self.did) + 1.0)

    def _waiver(self, test):
        if test not in self.lifted:
            return None
        return UsedWaiver(self.lifted[test], is_lifted=True)

    def _result(self, test, start):
        if self.did[test] == Deed.RETRIED:
            outcome = Outcome.PASSED
            earlier_tries = (Try(Outcome.FAILED, "first try"),)
        else:
            outcome = Outcome(self.did[test])
            earlier_tries = ()
        details = Details(earlier_tries=earlier_tries, waiver=self._waiver(test))
        return Result(test, start, outcome, call=1.0, details=details)

    def write_record(self, folder):
        path = folder / f"{self.name}.jsonl"
        record = RecordWriter(path)
        record.header(self.header, "main")
        if self.selection:
            record.selection(self.selection)
        for start, test in enumerate(self.did):
            record.begin_test(test, start)
            record.end_test(self._result(test, start))
        record.close(self.exit)
        if self.has_died:  # the test's line was never ended
            text = path.read_text()
            path.write_text(text[: text.rindex(',"outcome"')])
        return path

    def junit_suite(self):
        started = datetime.fromtimestamp(self.clock, timezone.utc).isoformat()
        suite = ElementTree.Element("testsuite", timestamp=started, hostname=self.name)
        for test, deed in self.did.items():
            for mark in JUNIT_MARKS[deed]:
                suite.append(self._junit_case(test, mark))
        return suite

    def _junit_case(self, test, mark):
        path, _, name = test.partition("::")
        classname = path.removesuffix(".py").replace("/", ".")
        case = ElementTree.Element("testcase", classname=classname, name=name, time="1")
        if waiver := self._waiver(test):
            key, value = stamp.waiver_property(waiver)
            properties = ElementTree.SubElement(case, "properties")
            ElementTree.SubElement(properties, "property", name=key, value=value)
        if mark:
            ElementTree.SubElement(case, mark, message="because")
        return case

    def write_junit(self, folder, stamped):
        path = write_junit(folder / f"{self.name}.xml", [self])
        if stamped:
            stamp.append(path, self.header)
            stamp.append(path, Selection(lifted_tests=self.selection.lifted_tests))
            if self.exit:
                stamp.append(path, self.exit)
        return path


def write_junit(path, processes):
    """One file of plain JUnit XML, with a suite for each process."""
    root = ElementTree.Element("testsuites")
    root.extend(process.junit_suite() for process in processes)
    path.write_text(ElementTree.tostring(root, encoding="unicode"))
    return path


def cut(path, process, chance):
    """Cuts a record short, as a full disk does, and leaves in `process` only what can still be read.

    Returns whether its header is left.
    """
    lines = path.read_text().splitlines(keepends=True)
    whole_lines = chance.randrange(len(lines))
    text = "".join(lines[:whole_lines])
    if chance.random() < 0.5:
        text += lines[whole_lines][:5]  # too little to name a test
    path.write_text(text)
    process.status = None
    process.keep_first_tests(max(0, whole_lines - OPENING_LINES))
    if whole_lines < OPENING_LINES:
        process.selection = None
    return whole_lines > 0


def copy(path, chance):
    """As an artifact that is downloaded twice, perhaps before it was complete."""
    twin = path.parent / chance.choice(["again", "z-again"]) / path.name  # read before it, or after it
    twin.parent.mkdir(exist_ok=True)
    shutil.copy(path, twin)
    if path.suffix == ".jsonl" and chance.random() < 0.5:
        data = twin.read_bytes()
        twin.write_bytes(data[: chance.randrange(len(data) + 1)])


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
