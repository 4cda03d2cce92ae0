"""What each shard held while it ran, for a report: by its job in a run, and otherwise by its stage."""

from functools import partial

from shardctl.config.settings import Settings
from shardctl.config.shards import shard_name
from shardctl.jobs.job import Job
from shardctl.jobs.run import Run
from shardctl.results.machine_time import Hardware
from shardctl.results.report.rows import Allocation
from shardctl.results.report.summary import Allocations
from shardctl.results.timing import JobEnd
from shardctl.results.verdict import ShardResults


def allocations_by_stages(settings: Settings) -> Allocations:
    return lambda shard: Allocation(Hardware.of(settings.stage_named(shard.stage)))


def allocations_in_run(run: Run) -> Allocations:
    shares_devices = run.settings.devices is not None
    return partial(_look_up, {job.name: _of_job(job, shares_devices) for job in run.jobs})


def _look_up(by_name: dict[str, Allocation], shard: ShardResults) -> Allocation:
    if shard.group is None:
        return Allocation()
    return by_name.get(shard_name(shard.stage, shard.group), Allocation())


def _of_job(job: Job, shares_devices: bool) -> Allocation:
    hardware = Hardware(job.nodes, job.devices_needed if shares_devices else job.gpus)
    if job.ended is None:
        return Allocation(hardware)
    return Allocation(hardware, JobEnd(job.attempt, job.ended))
