"""Runs contenders' shards in turn, one at a time, so that they share neither a core nor a scratch folder."""

import json
import math
import sys
from collections import defaultdict

from common import timed

from real.outcomes import logged_to, read_outcomes

#: pytest's exit statuses for passed, failed and no tests.
FINISHED = (0, 1, 5)


class Race:
    """A shard's time is the least of its runs, and a contender's is that of its slowest shard.

    Each run is saved in the folder as it ends, and a race in the same folder goes on from there.
    """

    def __init__(self, project, folder):
        self._project = project
        self._folder = folder
        self._saved = folder / "runs.jsonl"
        self._runs = defaultdict(list)
        folder.mkdir(parents=True, exist_ok=True)
        self._saved.touch()
        for line in self._saved.read_text().splitlines():
            run = json.loads(line)
            self._runs[run["contender"], run["shard"]].append(run["seconds"])

    def run(self, contenders, rounds):
        """After the first round, only a contender's slowest shard runs again, whichever that is by then.

        The result is that of full rounds: more runs of a shard that is already quicker cannot change it.
        """
        for round_number in range(1, rounds + 1):
            while due := [one for one in contenders if len(self.runs_of_slowest(one)) < round_number]:
                for contender in due:
                    self._run_shard(contender, self._slowest_shard(contender))

    def shard_seconds(self, contender):
        shards = range(len(contender.commands))
        return [min(self._runs[contender.name, shard], default=math.inf) for shard in shards]

    def seconds(self, contender):
        return max(self.shard_seconds(contender))

    def runs_of_slowest(self, contender):
        return self._runs[contender.name, self._slowest_shard(contender)]

    def outcomes(self, contender):
        """Of each shard's latest run."""
        return read_outcomes(self._log(contender, shard) for shard in range(len(contender.commands)))

    def _slowest_shard(self, contender):
        return self.shard_seconds(contender).index(self.seconds(contender))

    def _log(self, contender, shard):
        return self._folder / f"{contender.name}-{shard}.json"

    def _run_shard(self, contender, shard):
        log = self._log(contender, shard)
        command = [*contender.commands[shard], *logged_to(log)]
        seconds = timed(lambda: self._project.run(*command, ok=FINISHED))
        self._runs[contender.name, shard].append(seconds)
        with self._saved.open("a") as saved:
            print(json.dumps({"contender": contender.name, "shard": shard, "seconds": seconds}), file=saved)
        print(f"    ran {contender.name} {shard + 1}: {seconds:.2f} s", file=sys.stderr)
