"""Made-up pytest processes, and the files that they leave. The model tests know what really happened."""

import shutil
from dataclasses import dataclass, field
from datetime import datetime, timezone
from xml.etree import ElementTree

from shardctl.checkout.source import Source
from shardctl.results import stamp
from shardctl.results.record import RecordWriter
from shardctl.results.result import Details, Outcome, Result, Try, Waived
from shardctl.results.session import Environment, Exit, Header, Launch, Machine, Selection

#: What a test did. `retried` failed, and passed on a plugin's second try.
OUTCOMES = {
    "passed": Outcome.PASSED,
    "retried": Outcome.PASSED,
    "failed": Outcome.FAILED,
    "skipped": Outcome.SKIPPED,
    "died": Outcome.DIED,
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
    found: dict = field(default_factory=dict)
    roster: object = None
    #: None if it never collected.
    selection: Selection | None = None
    did: dict = field(default_factory=dict)
    #: The bug under which each test ran with its waiver lifted.
    lifted: dict = field(default_factory=dict)
    #: None if it was killed, or crashed.
    status: int | None = None

    @property
    def to_run(self):
        return self.selection.tests if self.selection.only is None else self.selection.only

    @property
    def header(self):
        machine = Machine(f"host-{self.name}", "x86_64", (self.machine_tag,))
        facts = (self.source, self.environment, machine, self.launch, self.found)
        return Header(self.name, self.clock, *facts, self.group, self.splits, self.roster)

    @property
    def exit(self):
        return None if self.status is None else Exit(self.status, len(self.did) + 1.0)

    def _waiver(self, test):
        return Waived(self.lifted[test], is_lifted=True) if test in self.lifted else None

    def write_record(self, folder):
        path = folder / f"{self.name}.jsonl"
        record = RecordWriter(path)
        record.header(self.header, "main")
        if self.selection:
            record.selection(self.selection)
        for start, (test, did) in enumerate(self.did.items()):
            record.begin_test(test, start)
            tries = (Try(Outcome.FAILED, "first try"),) if did == "retried" else ()
            details = Details(earlier_tries=tries, waiver=self._waiver(test))
            record.end_test(Result(test, start, OUTCOMES[did], call=1.0, details=details))
        record.close(self.exit)
        if "died" in self.did.values():  # the test's line was never ended
            text = path.read_text()
            path.write_text(text[: text.rindex(',"outcome"')])
        return path

    def junit_suite(self):
        started = datetime.fromtimestamp(self.clock, timezone.utc).isoformat()
        suite = ElementTree.Element("testsuite", timestamp=started, hostname=self.name)
        for test, did in self.did.items():
            path, _, name = test.partition("::")
            classname = path.removesuffix(".py").replace("/", ".")
            tags = {"failed": ["failure"], "skipped": ["skipped"], "retried": ["failure", None]}.get(
                did, [None]
            )
            for tag in tags:
                case = ElementTree.SubElement(suite, "testcase", classname=classname, name=name, time="1")
                if waiver := self._waiver(test):
                    key, value = stamp.waiver_property(waiver)
                    properties = ElementTree.SubElement(case, "properties")
                    ElementTree.SubElement(properties, "property", name=key, value=value)
                if tag:
                    ElementTree.SubElement(case, tag, message="because")
        return suite

    def write_junit(self, folder, stamped):
        path = write_junit(folder / f"{self.name}.xml", [self])
        if stamped:
            for value in filter(
                None, [self.header, Selection(lifted_tests=self.selection.lifted_tests), self.exit]
            ):
                stamp.append(path, value)
        return path


def write_junit(path, processes):
    root = ElementTree.Element("testsuites")
    root.extend(process.junit_suite() for process in processes)
    path.write_text(ElementTree.tostring(root, encoding="unicode"))
    return path


def cut(path, process, chance):
    """Cut a record short, as a full disk does, and leave in `process` only what can still be read."""
    lines = path.read_text().splitlines(keepends=True)
    whole = chance.randrange(len(lines))
    half = lines[whole][:5] if chance.random() < 0.5 else ""
    path.write_text("".join(lines[:whole]) + half)
    process.status, process.did = None, dict(list(process.did.items())[: max(0, whole - 2)])
    if whole < 2:
        process.selection = None
    return whole > 0


def copy(path, chance):
    """As an artifact that is downloaded twice, perhaps before it was complete."""
    twin = path.parent / chance.choice(["again", "z-again"]) / path.name
    twin.parent.mkdir(exist_ok=True)
    shutil.copy(path, twin)
    if path.suffix == ".jsonl" and chance.random() < 0.5:
        data = twin.read_bytes()
        twin.write_bytes(data[: chance.randrange(len(data) + 1)])


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
