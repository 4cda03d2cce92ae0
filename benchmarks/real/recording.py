"""One unsharded run, from which every contender learns, so that none has luckier durations than another."""

import shutil
from collections import Counter

from common import timed, write

from real.outcomes import logged_to, read_outcomes

COLLECT_ONLY = ("--collect-only", "--verbosity=-2")


class Recording:
    def __init__(self, project):
        self._project = project
        self._folder = project.measured / "recording"
        self.records = self._folder / "records"
        #: What --store-durations wrote.
        self.stored_durations = self._folder / "durations.json"
        self._log = self._folder / "outcomes.json"
        self._seconds = self._folder / "seconds.json"

    def make(self):
        """Does nothing if an earlier one was finished."""
        if self._seconds.exists():
            return
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        pytest = ["pytest", *self._project.suite.pytest_args]
        self._project.run(*pytest, *COLLECT_ONLY)  # caches the tests' bytecode
        pytest += [f"--shardctl-record={self.records}", *logged_to(self._log)]
        pytest += ["--store-durations", f"--durations-path={self.stored_durations}"]
        write(self._seconds, timed(lambda: self._project.run(*pytest, ok=(0, 1))))

    def seconds(self):
        return float(self._seconds.read_text())

    def outcomes(self):
        return read_outcomes([self._log])

    def summary(self):
        counts = Counter(outcome for own in self.outcomes().values() for outcome in own)
        return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common())

    def learn(self, durations, *more_records):
        """Has `durations update` write this file afresh."""
        durations.parent.mkdir(parents=True, exist_ok=True)
        for stale in durations.parent.glob(f"{durations.stem}.*"):
            stale.unlink()
        update = ["shardctl", "durations", "update", f"--durations-path={durations}"]
        self._project.run(*update, self.records, *more_records)
        return durations
