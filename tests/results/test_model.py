"""Generates pipelines, and holds `verify` against a naive statement of its promise.

The statement uses what really happened: the true order of attempts, and what each surviving file shows.
shardctl gets only the files.
"""

import random
from collections import Counter
from dataclasses import dataclass, field

import pytest
from msgspec.structs import replace
from pipelines import Process, copy, cut, emptied, write_junit
from support import MODEL_CASES

from shardctl.checkout.source import Answer, Source
from shardctl.config.project import Project
from shardctl.config.shards import shard_name
from shardctl.digests import digest, split_digest
from shardctl.results import faults, ledger, order, roster, verdict
from shardctl.results.load import ResultFiles, load
from shardctl.results.question import Choice, Planned, Question
from shardctl.results.session import Environment, Found, Launch, Selection

OLD, NEW = Source("git:old"), Source("git:new")
DEEDS = {"passed": 88, "retried": 3, "skipped": 3, "failed": 6}
FATES = {"ends": 86, "exits 1": 3, "crashes at exit": 3, "dies": 3, "is killed": 3, "never collects": 2}


@dataclass
class Pipeline:
    form: str
    shards: list[list[str]]
    stages: list[str | None]
    has_plan: bool
    has_checkout: bool
    #: Those whose files are left, less what was cut from them.
    processes: list[Process] = field(default_factory=list)
    lost: list[Process] = field(default_factory=list)
    #: Lost, but for the name of the file.
    unreadable: list[Process] = field(default_factory=list)

    @property
    def tests(self):
        return [test for shard in self.shards for test in shard]


# The promise.


def is_later(process, other):
    same = ("source", "environment", "machine_tag")
    return process.moment > other.moment and all(getattr(process, x) == getattr(other, x) for x in same)


def is_made_good(process, others):
    later = [other for other in others if is_later(other, process)]
    if process.selection is None:
        return any(other.group == process.group for other in later)
    failed = [test for test, did in process.did.items() if did in ("failed", "died")]
    if not all(any(other.did.get(test) in ("passed", "retried") for other in later) for test in failed):
        return False
    to_repeat = [test for test in process.to_run if test not in process.did]
    if not to_repeat and "died" not in process.did.values() and process.status != (1 if failed else 0):
        to_repeat = process.to_run
    for test in to_repeat:
        had_run = process.did.get(test, "skipped") != "skipped"
        deeds = {other.did[test] for other in later if test in other.did}
        if not (deeds - {"skipped"} if had_run else deeds):
            return False
    return True


def is_missed(pipeline, lost, current):
    """A lost record matters if some trace of it is left, and nothing is known to have come after it."""
    own_shard = [other for other in current if other.header.session.startswith(lost.name.rpartition("-")[0])]
    seen = {other.found[lost.name] for other in own_shard if lost.name in other.found}
    return (lost in pipeline.unreadable or Found.RUNNING in seen) and seen <= {Found.RUNNING}


def should_be_green(pipeline):
    processes = pipeline.processes
    if pipeline.form == "plain JUnit":
        deeds = Counter((p.environment.stage, test) for p in processes for test in p.did)
        failed = any("failed" in process.did.values() for process in processes)
        return not failed and deeds == {(None, test): 1 for test in pipeline.tests}
    current = [process for process in processes if process.source == NEW or not pipeline.has_checkout]
    if len({process.source for process in current}) != 1:
        return False
    if {process.environment.stage for process in current} != set(pipeline.stages):
        return False
    for environment in {process.environment for process in processes}:
        ran = Counter(
            test for process in current if process.environment == environment for test in process.did
        )
        if ran.keys() != set(pipeline.tests) or (pipeline.form == "JUnit" and max(ran.values()) > 1):
            return False
    if any(is_missed(pipeline, lost, current) for lost in pipeline.lost):
        return False
    return all(is_made_good(process, [] if pipeline.form == "JUnit" else current) for process in current)


# The pipelines.


def pick(chance, weights):
    return chance.choices(list(weights), list(weights.values()))[0]


def act(process, chance):
    fate = pick(chance, FATES)
    if fate == "never collects":
        process.selection = None
        return
    process.did = {test: pick(chance, DEEDS) for test in process.to_run}
    if fate in ("dies", "is killed"):
        last = chance.randrange(len(process.did))
        process.did = dict(list(process.did.items())[:last])
        if fate == "dies":
            process.did[process.to_run[last]] = "died"
    elif fate != "crashes at exit":
        process.status = int(fate == "exits 1" or "failed" in process.did.values())


class Simulation:
    def __init__(self, chance):
        self.chance, self.moment, self.started = chance, 0, []
        form = pick(chance, {"records": 8, "JUnit": 1, "plain JUnit": 1})
        tests = iter(f"t.py::test_{number}" for number in range(9))
        self.pipeline = Pipeline(
            form=form,
            shards=[[next(tests) for _ in range(chance.randint(1, 2))] for _ in range(chance.randint(1, 2))],
            stages=[None] if form == "plain JUnit" else chance.choice([[None], [None], ["A", "B"]]),
            has_plan=form != "records" or chance.random() < 0.3,
            has_checkout=chance.random() < 0.8,
        )
        #: What there is to order attempts by. Clocks are skewed wherever there is something better.
        self.evidence = chance.choice(["one folder", "attempt numbers", "clocks"])

    def attempt(self, source, environment, group, tag, only=None):
        chance, pipeline = self.chance, self.pipeline
        self.moment += 1
        ranks = 2 if pipeline.form == "records" and chance.random() < 0.15 else 1
        knows_rank = self.evidence != "one folder" or chance.random() < 0.5
        shards, stages = pipeline.shards, dict.fromkeys(pipeline.stages, len(pipeline.shards))
        selection = Selection(
            digest(pipeline.tests), split_digest(shards), tuple(shards[group - 1]), only=only
        )
        own = []
        for rank in range(ranks):
            name = f"{shard_name(environment.stage, group)}-{len(self.started):012x}"
            process = Process(name, source, environment, tag, self.moment, group=group, splits=len(shards))
            skew = 0 if self.evidence == "clocks" else chance.choice([0, 0, 600, -600])
            process.clock = 1e6 + 100 * self.moment + skew + 0.1 * rank
            process.launch = Launch(step=str(self.moment), rank=str(rank)) if knows_rank else Launch()
            if self.evidence == "attempt numbers":
                process.launch = replace(process.launch, job="ci", number=self.moment)
            if self.evidence == "one folder":
                process.found = {other.name: self.state_of(other, process) for other in self.started}
            if environment.stage:
                process.roster = roster.from_option(roster.option_for(environment.stage, stages))
            process.selection = selection
            act(process, chance)
            own.append(process)
            self.started.append(process)
        return own

    def state_of(self, other, process):
        # Only a rank that knows that it is one may start so late that another has ended.
        if other.moment == process.moment and not (process.launch.rank and self.chance.random() < 0.3):
            return Found.RUNNING
        return Found.SILENT if other.status is None else Found.ENDED

    def shard(self, source, environment, group):
        chance, tag, only = self.chance, self.chance.choice(["H100", "A100"]), None
        for _ in range(3):
            own = self.attempt(source, environment, group, tag, only)
            went_well = all(process.status == 0 for process in own)
            if chance.random() < (0.9 if went_well else 0.15):
                return
            failed = tuple(sorted({test for p in own for test, did in p.did.items() if did == "failed"}))
            only = failed if failed and self.pipeline.form == "records" and chance.random() < 0.4 else None
            if chance.random() < 0.1:
                tag = chance.choice(["H100", "A100"])

    def run(self):
        chance, pipeline = self.chance, self.pipeline
        second = chance.choice([{}, {}, {"python": "3.10"}, {"tags": ("gpu",)}, {"system": "darwin"}])
        for source in chance.choice([[NEW]] * 6 + [[OLD, NEW], [OLD, NEW], [NEW, OLD], [OLD]]):
            for stage in pipeline.stages:
                first = Environment(stage, ".", "3.12", "linux")
                for environment in dict.fromkeys([first, replace(first, **second)]):
                    for group in range(1, len(pipeline.shards) + 1):
                        if chance.random() < 0.96:
                            self.shard(source, environment, group)

    def write_records(self, folder):
        chance, pipeline = self.chance, self.pipeline
        for process in self.started:
            fate = pick(chance, {"kept": 88, "lost": 3, "cut": 3, "copied": 6})
            path = None if fate == "lost" else process.write_record(folder)
            if fate == "copied":
                copy(path, chance)
            if fate == "cut" and not cut(path, process, chance):
                pipeline.unreadable.append(process)
            if fate == "lost" or process in pipeline.unreadable:
                pipeline.lost.append(process)
            else:
                pipeline.processes.append(process)

    def write_junit(self, folder):
        """A process that does not reach the end of its tests writes none. A rerun may overwrite a file."""
        chance, pipeline = self.chance, self.pipeline
        finished = [p for p in self.started if p.selection and len(p.did) == len(p.to_run)]
        finished = [process for process in finished if "died" not in process.did.values()]
        if chance.random() < 0.8:
            finished = list({(p.environment, p.group): p for p in finished}.values())
        pipeline.processes = finished
        if pipeline.form == "plain JUnit" and chance.random() < 0.3:
            write_junit(folder / "merged.xml", finished)
            return
        for process in finished:
            path = process.write_junit(folder, stamped=pipeline.form == "JUnit")
            if chance.random() < 0.05:
                copy(path, chance)


def generate(seed, folder):
    simulation = Simulation(random.Random(seed))
    simulation.run()
    write = simulation.write_records if simulation.pipeline.form == "records" else simulation.write_junit
    write(emptied(folder))
    return simulation.pipeline


def is_new(source):
    return Answer.of(source == NEW) if source.id else Answer.UNKNOWN


def is_green(project, pipeline, folder):
    shards = pipeline.shards
    plans = [Planned(split_digest(shards), stage, shards, [0] * len(shards)) for stage in pipeline.stages]
    question = Question(plans if pipeline.has_plan else [])
    if pipeline.has_checkout:
        question = question._replace(source=NEW, is_source=is_new)
    known = {test: test for test in pipeline.tests}
    return verdict.judge(load(project, ResultFiles([folder]), known), question).ok


def verdicts(tmp_path, cases):
    """Each case's seed, what the promise says, and what shardctl says."""
    project, folder = Project(tmp_path), tmp_path / "results"
    for seed in range(cases):
        pipeline = generate(seed, folder)
        yield seed, should_be_green(pipeline), is_green(project, pipeline, folder)


def test_no_false_green_and_no_false_red(tmp_path):
    found = list(verdicts(tmp_path, MODEL_CASES))
    assert [(seed, promised) for seed, promised, given in found if promised != given] == []
    assert 0.2 < sum(given for *_, given in found) / len(found) < 0.8


def any_machine_will_do(patch):
    patch.setattr("shardctl.results.session.Machine.is_like", lambda self, other: True)


def clocks_decide(patch):
    def follows(later, earlier):
        return order.Later.BY_CLOCKS if later.header.started > earlier.ended else None

    patch.setattr(ledger, "follows", follows)


def ranks_are_attempts(patch):
    patch.setattr(order, "_are_ranks", lambda one, other: False)


def any_exit_will_do(patch):
    patch.setattr(faults, "_exit_is_explained", lambda session, status: True)


def environments_add_up(patch):
    def by_stage(self):
        stages = {session.header.environment.stage for session in self.sessions}
        return {
            Environment(s): self.where(lambda one, s=s: one.header.environment.stage == s) for s in stages
        }

    patch.setattr(ledger.Ledger, "by_environment", by_stage)


def sources_add_up(patch):
    patch.setattr(verdict, "of_one_source", lambda everything, question: Choice(everything, [], []))


def a_skip_replaces_a_failure(patch):
    patch.setattr(
        "shardctl.results.result.Result.is_excused", property(lambda self: self.outcome == "skipped")
    )


@pytest.mark.parametrize(
    "break_it",
    [
        any_machine_will_do,
        clocks_decide,
        ranks_are_attempts,
        any_exit_will_do,
        environments_add_up,
        sources_add_up,
        a_skip_replaces_a_failure,
    ],
)
def test_a_broken_ledger_is_caught_with_a_false_green(tmp_path, monkeypatch, break_it):
    break_it(monkeypatch)
    assert any(given and not promised for _, promised, given in verdicts(tmp_path, 20_000))
