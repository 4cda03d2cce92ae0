"""Generates histories of trials. The audit must never prune a waiver that a broken test still needs."""

import random

import pytest
from pipelines import Process, copy, cut, emptied
from support import MODEL_CASES, WAIVES

from shardctl.checkout.source import Checkout, Source
from shardctl.config.project import Project
from shardctl.results.load import ResultFiles, load
from shardctl.results.session import Environment, Selection
from shardctl.stages.waiver_reach import passed_everywhere
from shardctl.suite.grammar import Entry
from shardctl.suite.whole import collected
from shardctl.waivers.audit import trials
from shardctl.waivers.audit.findings import Existence, audit
from shardctl.waivers.audit.relevance import Relevance
from shardctl.waivers.matching import Waivers

SOURCE = """
    import os, pytest
    def test_one(): pass
    @pytest.mark.parametrize("gpus", os.environ.get("GPUS", "1").split())
    def test_cases(gpus): pass
"""
#: Only machines of platform B have the case with 8 GPUs. The audit's own machine does not.
TESTS = {
    "A": ["sub/test_a.py::test_one", "sub/test_a.py::test_cases[1]"],
    "B": ["sub/test_a.py::test_one", "sub/test_a.py::test_cases[1]", "sub/test_a.py::test_cases[8]"],
}
SCOPES = ["sub", "sub/test_a.py", "sub/test_a.py::test_cases", *TESTS["B"], "sub/test_a.py::test_gone"]
#: How a test that is broken in this checkout shows it.
SYMPTOMS = ["failed", "retried", "died", "crashes at exit"]


@pytest.fixture
def sources(project):
    """Of this checkout, and of code in which every test is fixed."""
    project.write("shardctl.yaml", "platforms: {A: , B: }")
    project.write("sub/pytest.ini", "[pytest]")
    project.write("sub/test_a.py", SOURCE)
    earlier = project.commit(waives="")
    project.write("fix.py", "")
    elsewhere = project.branch("fix")
    project.write("README", "")
    project.commit()
    here = Checkout(Project(project.root)).source
    ours = [here, here, Source("git:earlier", earlier, "main")]
    return ours, [Source("git:fix", elsewhere, "fix"), Source("git:uncommitted", "", "main")]


class History:
    def __init__(self, seed, project, sources):
        self.chance = chance = random.Random(seed)
        self.ours, self.fixed = sources
        self.broken = {
            (test, platform): chance.choice(SYMPTOMS)
            for platform, tests in TESTS.items()
            for test in tests
            if chance.random() < 0.15
        }
        places = {(chance.choice(SCOPES), chance.choice([None, None, "A", "B"])) for _ in range(3)}
        entries = [
            Entry(scope, platform, "SKIP", str(line), line=line)
            for line, (scope, platform) in enumerate(sorted(places, key=str), 1)
        ]
        self.waivers = Waivers(project, entries)

    def trial(self, number):
        chance, platform = self.chance, self.chance.choice("AB")
        kind = chance.choice(["here"] * 8 + ["fixed elsewhere", "under an older waiver"])
        source = chance.choice(self.fixed if kind == "fixed elsewhere" else self.ours)
        rootdir = chance.choice([".", "sub"])
        process = Process(
            f"shard-1-{number:012x}",
            source,
            Environment(None, rootdir, "3.12", "linux", lifted_bugs=("*",)),
            platform,
        )
        process.clock, process.status = 1e6 + 100 * number, 0
        ids = {test: test.removeprefix(f"{rootdir}/") for test in TESTS[platform]}
        chosen = [test for test in ids if chance.random() < 0.85]  # by -k, or by the split
        for test, own_id in ids.items():
            if waiver := self.waivers.find(test, [platform]):
                process.lifted[own_id] = "999" if kind == "under an older waiver" else waiver.reason
        process.selection = Selection(tests=tuple(map(ids.get, chosen)), lifted_tests=tuple(process.lifted))
        for test in chosen:
            symptom = self.broken.get((test, platform), "passed") if kind == "here" else "passed"
            process.did[ids[test]] = "passed" if symptom == "crashes at exit" else symptom
            if symptom in ("died", "crashes at exit"):
                process.status = None
            elif symptom == "failed" and process.status == 0:
                process.status = 1
            if symptom == "died":
                break
        return process

    def write(self, folder):
        for number in range(self.chance.randint(0, 12)):
            process, form = (
                self.trial(number),
                self.chance.choice(["record"] * 5 + ["cut", "JUnit", "plain JUnit"]),
            )
            if "JUnit" not in form:
                path = process.write_record(folder)
                cut(path, process, self.chance) if form == "cut" else copy(path, self.chance)
            elif "died" not in process.did.values():
                process.write_junit(folder, stamped=form == "JUnit")

    def loses(self, pruned):
        """The broken tests that had a waiver, and would be left with none."""
        left = Waivers(self.waivers.project, [one for one in self.waivers.entries if one not in pruned])
        return [
            (test, platform)
            for test, platform in self.broken
            if self.waivers.find(test, [platform]) and not left.find(test, [platform])
        ]


def audits(scratch, sources, cases):
    """Each history, with the waivers that the audit would prune and its reasons."""
    project, folder = Project(scratch.root), scratch.root.parent / "results"
    relevance, found = Relevance(project), collected(project)
    for seed in range(cases):
        history = History(seed, project, sources)
        history.write(emptied(folder))
        ledger = load(project, ResultFiles([folder]))
        tried = trials.Trials(history.waivers, ledger, relevance)
        passed, _ = passed_everywhere(project, tried, min_runs=history.chance.choice([1, 2]))
        verdicts = audit(history.waivers, passed, Existence(project, ledger, found, True), {}, None)
        yield history, {verdict.waiver: verdict.reasons[0] for verdict in verdicts if verdict.prunable}


def test_no_waiver_that_is_still_needed_is_pruned(project, sources):
    passed = 0
    for seed, (history, pruned) in enumerate(audits(project, sources, MODEL_CASES)):
        assert history.loses(pruned) == [], seed
        passed += "passed in every run" in pruned.values()
    assert passed > MODEL_CASES / 10
    assert project.read(WAIVES) == ""


@pytest.mark.parametrize(
    ("target", "broken"),
    [
        ("shardctl.results.result.Result.failed_tries", property(lambda self: [])),
        ("shardctl.waivers.bugs.Bugs.is_label_of", lambda *_: True),
        ("shardctl.waivers.audit.relevance.Relevance.objection", lambda *_: None),
        ("shardctl.suite.existence.source_tree.SourceTree.has_fixed_cases", lambda *_: True),
        ("shardctl.waivers.audit.trials.Trials.missing_evidence", lambda *_: None),
    ],
)
def test_a_broken_audit_is_caught(project, sources, monkeypatch, target, broken):
    monkeypatch.setattr(target, broken)
    assert any(history.loses(pruned) for history, pruned in audits(project, sources, 20_000))
