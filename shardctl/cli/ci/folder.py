"""The option that all of a pipeline's jobs share."""

from pathlib import Path

import click

from shardctl.pipeline.folder import DEFAULT_FOLDER, Pipeline

pipeline_folder = click.option(
    "--folder",
    "pipeline",
    metavar="DIR",
    default=DEFAULT_FOLDER,
    show_default=True,
    callback=lambda context, option, folder: Pipeline(Path(folder)),
    help="The pipeline's folder.",
)
