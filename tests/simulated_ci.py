"""Makes up a CI pipeline from a seed: stages, environments, commits, retries, ranks, and damaged files."""

import itertools
import random
from dataclasses import dataclass, field
from enum import Enum, auto

from msgspec.structs import replace
from pipelines import Deed, Process, copy, cut, emptied, write_junit

from shardctl.checkout.source import Source
from shardctl.config.shards import shard_name
from shardctl.digests import digest, split_digest
from shardctl.results import roster
from shardctl.results.session import Environment, Launch, RecordState, Selection

OLD = Source("git:old")
#: The code of the checkout, where a pipeline is verified in one.
NEW = Source("git:new")


class Form(Enum):
    """The kind of files that a pipeline leaves."""

    RECORDS = auto()
    STAMPED_JUNIT = auto()
    PLAIN_JUNIT = auto()


class Evidence(Enum):
    """What there is to order attempts by. Clocks are skewed wherever there is something better."""

    ONE_FOLDER = auto()
    ATTEMPT_NUMBERS = auto()
    CLOCKS = auto()


class Fate(Enum):
    """How a process ends."""

    ENDS = auto()
    EXITS_1 = auto()
    CRASHES_AT_EXIT = auto()
    DIES_IN_A_TEST = auto()
    IS_KILLED_BETWEEN_TESTS = auto()
    NEVER_COLLECTS = auto()


class Delivery(Enum):
    """What becomes of a record on its way to `verify`."""

    KEPT = auto()
    LOST = auto()
    CUT = auto()
    COPIED = auto()


# The weights with which each is picked.
FORMS = {Form.RECORDS: 8, Form.STAMPED_JUNIT: 1, Form.PLAIN_JUNIT: 1}
DEEDS = {Deed.PASSED: 88, Deed.RETRIED: 3, Deed.SKIPPED: 3, Deed.FAILED: 6}
FATES = {
    Fate.ENDS: 86,
    Fate.EXITS_1: 3,
    Fate.CRASHES_AT_EXIT: 3,
    Fate.DIES_IN_A_TEST: 3,
    Fate.IS_KILLED_BETWEEN_TESTS: 3,
    Fate.NEVER_COLLECTS: 2,
}
DELIVERIES = {Delivery.KEPT: 88, Delivery.LOST: 3, Delivery.CUT: 3, Delivery.COPIED: 6}

# Each of these is picked evenly, so an item that is listed twice is twice as likely.
STAGES = [[None], [None], ["A", "B"]]
COMMITS_IN_ORDER = [[NEW]] * 6 + [[OLD, NEW], [OLD, NEW], [NEW, OLD], [OLD]]
#: How a stage's second environment differs from its first. If in nothing, it has only one.
SECOND_ENVIRONMENTS = [{}, {}, {"python": "3.10"}, {"tags": ("gpu",)}, {"system": "darwin"}]
MACHINE_TAGS = ["H100", "A100"]
CLOCK_SKEWS = [0, 0, 600, -600]

MAX_ATTEMPTS = 3


@dataclass
class Pipeline:
    """What really happened."""

    form: Form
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


def generate(seed, folder):
    """Returns a pipeline, and leaves its files as the only ones in `folder`."""
    simulation = Simulation(random.Random(seed))
    simulation.run()
    if simulation.pipeline.form is Form.RECORDS:
        simulation.write_records(emptied(folder))
    else:
        simulation.write_junit(emptied(folder))
    return simulation.pipeline


class Simulation:
    def __init__(self, chance):
        self.chance = chance
        #: Real time, counted in attempts.
        self.moment = 0
        self.started = []
        form = self.pick(FORMS)
        self.pipeline = Pipeline(
            form=form,
            shards=self.make_shards(),
            stages=[None] if form is Form.PLAIN_JUNIT else chance.choice(STAGES),
            has_plan=form is not Form.RECORDS or self.happens(0.3),
            has_checkout=self.happens(0.8),
        )
        self.evidence = chance.choice(list(Evidence))

    def pick(self, weights):
        return self.chance.choices(list(weights), list(weights.values()))[0]

    def happens(self, probability):
        return self.chance.random() < probability

    def make_shards(self):
        """One or two shards, of one or two tests."""
        numbers = itertools.count()
        shards = []
        for _ in range(self.chance.randint(1, 2)):
            size = self.chance.randint(1, 2)
            shards.append([f"t.py::test_{next(numbers)}" for _ in range(size)])
        return shards

    def run(self):
        difference = self.chance.choice(SECOND_ENVIRONMENTS)
        environments = []
        for stage in self.pipeline.stages:
            first = Environment(stage, rootdir=".", python="3.12", system="linux")
            environments.append(first)
            if difference:
                environments.append(replace(first, **difference))
        sources = self.chance.choice(COMMITS_IN_ORDER)
        groups = range(1, len(self.pipeline.shards) + 1)
        for source, environment, group in itertools.product(sources, environments, groups):
            if self.happens(0.96):
                self.run_shard(source, environment, group)

    def run_shard(self, source, environment, group):
        """A shard that fails is mostly run again, perhaps on another machine or for its failures alone."""
        machine_tag = self.chance.choice(MACHINE_TAGS)
        only = None
        for _ in range(MAX_ATTEMPTS):
            ranks = self.attempt(source, environment, group, machine_tag, only)
            went_well = all(process.status == 0 for process in ranks)
            if self.happens(0.9 if went_well else 0.15):
                return
            only = self.tests_of_rerun(ranks)
            if self.happens(0.1):
                machine_tag = self.chance.choice(MACHINE_TAGS)

    def tests_of_rerun(self, ranks):
        """Sometimes just those that failed. None is all of the shard."""
        failed = {test for process in ranks for test in process.tests_that(Deed.FAILED)}
        if failed and self.pipeline.form is Form.RECORDS and self.happens(0.4):
            return tuple(sorted(failed))
        return None

    def attempt(self, source, environment, group, machine_tag, only):
        """Starts a shard once, and returns its ranks."""
        self.moment += 1
        shards = self.pipeline.shards
        has_two_ranks = self.pipeline.form is Form.RECORDS and self.happens(0.15)
        knows_rank = self.evidence is not Evidence.ONE_FOLDER or self.happens(0.5)
        selection = Selection(
            suite=digest(self.pipeline.tests),
            split=split_digest(shards),
            tests=tuple(shards[group - 1]),
            only=only,
        )
        ranks = []
        for rank in range(2 if has_two_ranks else 1):
            process = Process(
                name=f"{shard_name(environment.stage, group)}-{len(self.started):012x}",
                source=source,
                environment=environment,
                machine_tag=machine_tag,
                moment=self.moment,
                clock=self.read_clock(rank),
                group=group,
                splits=len(shards),
                launch=self.launch(rank, knows_rank),
                roster=self.roster_of(environment.stage),
                selection=selection,
            )
            if self.evidence is Evidence.ONE_FOLDER:
                process.found = {other.name: self.state_of(other, process) for other in self.started}
            self.run_tests(process)
            ranks.append(process)
            self.started.append(process)
        return ranks

    def read_clock(self, rank):
        skew = 0
        if self.evidence is not Evidence.CLOCKS:
            skew = self.chance.choice(CLOCK_SKEWS)
        return 1e6 + 100 * self.moment + skew + 0.1 * rank

    def launch(self, rank, knows_rank):
        launch = Launch()
        if knows_rank:
            launch = replace(launch, step=str(self.moment), rank=str(rank))
        if self.evidence is Evidence.ATTEMPT_NUMBERS:
            launch = replace(launch, job="ci", number=self.moment)
        return launch

    def roster_of(self, stage):
        if stage is None:
            return None
        stages = dict.fromkeys(self.pipeline.stages, len(self.pipeline.shards))
        return roster.from_option(roster.option_for(stage, stages))

    def state_of(self, other, process):
        """The state in which `process` finds the record of one that started before it."""
        if other.moment == process.moment:
            # Only a rank that knows that it is one may start so late that another has ended.
            starts_late = process.launch.rank and self.happens(0.3)
            if not starts_late:
                return RecordState.RUNNING
        if other.status is None:
            return RecordState.SILENT
        return RecordState.ENDED

    def run_tests(self, process):
        fate = self.pick(FATES)
        if fate is Fate.NEVER_COLLECTS:
            process.selection = None
            return
        process.did = {test: self.pick(DEEDS) for test in process.to_run}
        if fate in (Fate.DIES_IN_A_TEST, Fate.IS_KILLED_BETWEEN_TESTS):
            finished = self.chance.randrange(len(process.did))
            process.keep_first_tests(finished)
            if fate is Fate.DIES_IN_A_TEST:
                process.did[process.to_run[finished]] = Deed.DIED
        elif fate is Fate.CRASHES_AT_EXIT:
            process.status = None
        elif fate is Fate.EXITS_1 or process.tests_that(Deed.FAILED):
            process.status = 1
        else:
            process.status = 0

    def write_records(self, folder):
        for process in self.started:
            delivery = self.pick(DELIVERIES)
            if delivery is Delivery.LOST:
                self.pipeline.lost.append(process)
                continue
            path = process.write_record(folder)
            is_readable = True
            if delivery is Delivery.COPIED:
                copy(path, self.chance)
            elif delivery is Delivery.CUT:
                is_readable = cut(path, process, self.chance)
            if is_readable:
                self.pipeline.processes.append(process)
            else:
                self.pipeline.unreadable.append(process)
                self.pipeline.lost.append(process)

    def write_junit(self, folder):
        """A process that does not reach the end of its tests writes none. A rerun may overwrite a file."""
        finished = [process for process in self.started if has_finished(process)]
        if self.happens(0.8):
            last_of_each_shard = {(process.environment, process.group): process for process in finished}
            finished = list(last_of_each_shard.values())
        self.pipeline.processes = finished
        if self.pipeline.form is Form.PLAIN_JUNIT and self.happens(0.3):
            write_junit(folder / "merged.xml", finished)
            return
        for process in finished:
            path = process.write_junit(folder, stamped=self.pipeline.form is Form.STAMPED_JUNIT)
            if self.happens(0.05):
                copy(path, self.chance)


def has_finished(process):
    if process.selection is None or process.has_died:
        return False
    return len(process.did) == len(process.to_run)
