"""Picks the backend of a run."""

from shardctl.config.project import Project
from shardctl.jobs.backends.local import Local
from shardctl.jobs.backends.protocol import Backend
from shardctl.jobs.backends.slurm import Slurm
from shardctl.jobs.run import BackendName, RunSettings


def backend_of(project: Project, settings: RunSettings) -> Backend:
    match settings.backend:
        case BackendName.LOCAL:
            return Local(settings.slots, settings.devices)
        case BackendName.SLURM:
            return Slurm(project.settings.slurm)
