"""Tells whether a pending job waits in vain.

Slurm's reason alone does not show that. It changes from one pass of the scheduler to the next, and a job that
may run in several partitions can bear, for all of its wait, the reason of one that it will never use.
"""

import re
import time
from functools import cached_property

from shardctl.jobs.backends import slurm_client
from shardctl.jobs.backends.slurm_client import PartitionLimits, Submission

#: How long a reason must last to be believed. It spans several passes of Slurm's schedulers.
STEADY_SECONDS = 120.0

#: Reasons that no wait can cure. Those of the last kind alone hold in all of a job's partitions.
_OVER_A_PARTITIONS_LIMIT = re.compile(r"Partition(?:Config|TimeLimit|NodeLimit)")
_NOT_ALLOWED = re.compile(r"BadConstraints|(?:Account|QOS)NotAllowed|Max\w+Per(?:Job|Node)|QOSMin")
_STUCK_EVERYWHERE = re.compile(r"DependencyNeverSatisfied|Invalid(?:Account|QOS)|launch failed requeued held")


def _looks_hopeless(submission: Submission) -> bool:
    if not submission.is_waiting:
        return False
    reason = submission.reason
    if _STUCK_EVERYWHERE.search(reason):
        return True
    is_refused = bool(_OVER_A_PARTITIONS_LIMIT.search(reason) or _NOT_ALLOWED.search(reason))
    return is_refused and len(submission.partitions) == 1


class PendingJobs:
    def __init__(self) -> None:
        #: By the submission's id: since when it has looked hopeless at every sighting.
        self._hopeless_since: dict[str, float] = {}

    def can_never_start(self, submission: Submission) -> bool:
        """To be asked at each sighting."""
        if self._fits_no_partition(submission):
            return True
        if not _looks_hopeless(submission):
            self._hopeless_since.pop(submission.id, None)
            return False
        since = self._hopeless_since.setdefault(submission.id, time.monotonic())
        return time.monotonic() - since >= STEADY_SECONDS

    def _fits_no_partition(self, submission: Submission) -> bool:
        if not (submission.is_waiting and _OVER_A_PARTITIONS_LIMIT.search(submission.reason)):
            return False
        limits = [self._limits.get(name, PartitionLimits()) for name in submission.partitions]
        return not any(partition.admit(submission) for partition in limits)

    @cached_property
    def _limits(self) -> dict[str, PartitionLimits]:
        return slurm_client.partition_limits()
