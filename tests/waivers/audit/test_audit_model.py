"""Generates histories of trials. The audit must never prune a waiver that a broken test still needs.

Each history decides which tests are really broken on which platform, draws a few waivers, and writes the
results of some runs. Those results may mislead: they may be of fixed code on another branch, cut short, or in
a format that says little. The audit sees only the results; the model knows the truth.
"""

import random
from datetime import date
from typing import NamedTuple

import pytest
from pipelines import Process, copy, cut, emptied
from support import MODEL_CASES, WAIVES

from shardctl.checkout.source import Checkout, Source
from shardctl.config.project import Project
from shardctl.enums import StrEnum
from shardctl.results.load import ResultFiles, load
from shardctl.results.session import ALL_BUGS, Environment, Selection
from shardctl.stages.waiver_reach import passed_everywhere
from shardctl.suite.grammar import Entry
from shardctl.suite.whole import collected
from shardctl.waivers.audit.absence import AbsenceCheck
from shardctl.waivers.audit.findings import PASSED, stale_waivers
from shardctl.waivers.audit.relevance import Relevance
from shardctl.waivers.audit.trials import Trials
from shardctl.waivers.matching import Waivers

TEST_FILE = """
    import os, pytest
    def test_one(): pass
    @pytest.mark.parametrize("gpus", os.environ.get("GPUS", "1").split())
    def test_cases(gpus): pass
"""
#: Only machines of platform B have the case with 8 GPUs. The audit's own machine does not.
TESTS_ON = {
    "A": ["sub/test_a.py::test_one", "sub/test_a.py::test_cases[1]"],
    "B": ["sub/test_a.py::test_one", "sub/test_a.py::test_cases[1]", "sub/test_a.py::test_cases[8]"],
}
#: What a waiver may name.
SCOPES = ["sub", "sub/test_a.py", "sub/test_a.py::test_cases", *TESTS_ON["B"], "sub/test_a.py::test_gone"]
#: How a test that is broken in this checkout shows it.
SYMPTOMS = ["failed", "retried", "died", "crashes at exit"]
CHANCE_OF_BEING_BROKEN = 0.15
#: `-k` or the split leaves the others out.
CHANCE_OF_BEING_CHOSEN = 0.85
BUG_OF_AN_OLDER_WAIVER = "999"


class Run(StrEnum):
    HONEST = "honest"
    # In these two, every test passes, even one that is broken in this checkout.
    FIXED_ELSEWHERE = "fixed elsewhere"
    UNDER_AN_OLDER_WAIVER = "under an older waiver"


class Format(StrEnum):
    RECORD = "record"
    CUT_RECORD = "cut record"
    STAMPED_JUNIT = "stamped JUnit"
    PLAIN_JUNIT = "plain JUnit"


# Repeats make a choice likelier.
RUNS = [Run.HONEST] * 8 + [Run.FIXED_ELSEWHERE, Run.UNDER_AN_OLDER_WAIVER]
FORMATS = [Format.RECORD] * 5 + [Format.CUT_RECORD, Format.STAMPED_JUNIT, Format.PLAIN_JUNIT]


class Sources(NamedTuple):
    #: This checkout, and an earlier commit of its branch.
    ours: list[Source]
    #: Code in which every test is fixed, and which this checkout does not have.
    fixed: list[Source]


@pytest.fixture
def sources(project):
    project.write("shardctl.yaml", "platforms: {A: , B: }")
    project.write("sub/pytest.ini", "[pytest]")
    project.write("sub/test_a.py", TEST_FILE)
    earlier_commit = project.commit(waives="")
    project.write("fix.py", "")
    commit_with_fix = project.branch("fix")
    project.write("README", "")
    project.commit()
    here = Checkout(Project(project.root)).source
    return Sources(
        ours=[here, here, Source("git:earlier", earlier_commit, "main")],
        fixed=[Source("git:fix", commit_with_fix, "fix"), Source("git:uncommitted", "", "main")],
    )


class History:
    """What is broken, what is waived, and the runs that tried those waivers."""

    def __init__(self, seed, project, sources):
        self.chance = random.Random(seed)
        self.sources = sources
        #: The symptom of each broken test, by test and platform.
        self.broken = self._draw_broken_tests()
        self.waivers = Waivers(project, self._draw_waivers())

    def _draw_broken_tests(self):
        broken = {}
        for platform, tests in TESTS_ON.items():
            for test in tests:
                if self.chance.random() < CHANCE_OF_BEING_BROKEN:
                    broken[test, platform] = self.chance.choice(SYMPTOMS)
        return broken

    def _draw_waivers(self):
        """Up to three, each with a bug of its own."""
        drawn = {(self.chance.choice(SCOPES), self.chance.choice([None, None, "A", "B"])) for _ in range(3)}
        return [
            Entry(scope, platform, marker="SKIP", reason=str(line), line=line)
            for line, (scope, platform) in enumerate(sorted(drawn, key=str), 1)
        ]

    def write_results(self, folder):
        for number in range(self.chance.randint(0, 12)):
            process = self._draw_trial(number)
            written_as = self.chance.choice(FORMATS)
            if written_as is Format.RECORD:
                copy(process.write_record(folder), self.chance)
            elif written_as is Format.CUT_RECORD:
                cut(process.write_record(folder), process, self.chance)
            elif "died" not in process.did.values():  # a process that dies writes no JUnit XML
                process.write_junit(folder, stamped=written_as is Format.STAMPED_JUNIT)

    def _draw_trial(self, number):
        """A pytest process with all waivers lifted."""
        platform = self.chance.choice("AB")
        run = self.chance.choice(RUNS)
        source = self.chance.choice(self.sources.fixed if run is Run.FIXED_ELSEWHERE else self.sources.ours)
        rootdir = self.chance.choice([".", "sub"])
        environment = Environment(rootdir=rootdir, python="3.12", system="linux", lifted_bugs=(ALL_BUGS,))
        process = Process(f"shard-1-{number:012x}", source, environment, platform)
        process.clock = 1e6 + 100 * number
        process.status = 0

        id_of = {test: test.removeprefix(f"{rootdir}/") for test in TESTS_ON[platform]}
        chosen = [test for test in id_of if self.chance.random() < CHANCE_OF_BEING_CHOSEN]
        for test, test_id in id_of.items():
            if waiver := self.waivers.find(test, [platform]):
                is_older = run is Run.UNDER_AN_OLDER_WAIVER
                process.lifted[test_id] = BUG_OF_AN_OLDER_WAIVER if is_older else waiver.reason
        process.selection = Selection(
            tests=tuple(id_of[test] for test in chosen), lifted_tests=tuple(process.lifted)
        )

        for test in chosen:
            symptom = self.broken.get((test, platform)) if run is Run.HONEST else None
            run_test(process, id_of[test], symptom)
            if symptom == "died":
                break
        return process

    def left_unwaived(self, pruned):
        """The broken tests that have a waiver, and would have none after this pruning."""
        kept = [waiver for waiver in self.waivers.entries if waiver not in pruned]
        left = Waivers(self.waivers.project, kept)
        return [
            (test, platform)
            for test, platform in self.broken
            if self.waivers.find(test, [platform]) and not left.find(test, [platform])
        ]


def run_test(process, test_id, symptom):
    """Note what a test does, and what that makes of the process's exit. A sound test has no symptom."""
    process.did[test_id] = "passed" if symptom in (None, "crashes at exit") else symptom
    if symptom in ("died", "crashes at exit"):
        process.status = None
    elif symptom == "failed" and process.status == 0:
        process.status = 1


def audited_histories(scratch, sources, cases):
    """Each history, with the waivers that the audit would prune and its reasons for each."""
    project = Project(scratch.root)
    folder = scratch.root.parent / "results"
    relevance = Relevance(project)
    collected_here = collected(project)
    for seed in range(cases):
        history = History(seed, project, sources)
        history.write_results(emptied(folder))
        ledger = load(project, ResultFiles([folder]))
        trials = Trials(history.waivers, ledger, relevance)
        passed = passed_everywhere(project, trials, min_runs=history.chance.choice([1, 2]))
        absences = AbsenceCheck(project, ledger, collected_here, is_whole_suite=True)
        stale = stale_waivers(history.waivers, passed.waivers, absences, bug_statuses={}, today=date.today())
        yield history, {found.waiver: found.reasons for found in stale if found.is_prunable}


def test_no_waiver_that_is_still_needed_is_pruned(project, sources):
    pruned_for_passing = 0
    for seed, (history, pruned) in enumerate(audited_histories(project, sources, MODEL_CASES)):
        assert history.left_unwaived(pruned) == [], seed
        if any(PASSED in reasons for reasons in pruned.values()):
            pruned_for_passing += 1
    assert pruned_for_passing > MODEL_CASES / 10  # an audit that never prunes would be safe too
    assert project.read(WAIVES) == ""


@pytest.mark.parametrize(
    ("target", "sabotaged"),
    [
        ("shardctl.results.result.Result.failed_tries", property(lambda self: [])),
        ("shardctl.waivers.bugs.Bugs.is_label_of", lambda *_: True),
        ("shardctl.waivers.audit.relevance.Relevance.objection", lambda *_: None),
        ("shardctl.suite.existence.source_tree.SourceTree.has_fixed_cases", lambda *_: True),
        ("shardctl.waivers.audit.trials.Trials.missing_evidence", lambda *_: None),
    ],
)
def test_a_broken_audit_is_caught(project, sources, monkeypatch, target, sabotaged):
    monkeypatch.setattr(target, sabotaged)
    histories = audited_histories(project, sources, 20_000)
    assert any(history.left_unwaived(pruned) for history, pruned in histories)
