"""How far a setup_aware shard's real time is from its predicted one, after one recording and after three."""

import shutil

from real.contenders import SETUP_AWARE, SHARDS, split_options


def _run_shards(project, durations, splits, copy_to):
    """Returns the worst prediction's error, as a share of the real time."""
    options = split_options(SETUP_AWARE, durations, splits)
    summary = project.ask("run", *options, "--jobs=1", "--", *project.suite.pytest_args)
    shutil.copytree(project.source / ".shardctl/latest", copy_to)
    return max(abs(shard["predicted"] / shard["actual"] - 1) for shard in summary["shards"])


def compare_predictions(project, recording):
    folder = project.measured_with_this_code / "predictions"
    shutil.rmtree(folder, ignore_errors=True)
    durations = recording.learn(folder / "durations.json")
    error = _run_shards(project, durations, SHARDS, copy_to=folder / "second")
    print(f"  worst prediction after one recording: {error:.1%} off")

    _run_shards(project, durations, SHARDS - 1, copy_to=folder / "third")
    recording.learn(durations, folder / "second", folder / "third")
    error = _run_shards(project, durations, SHARDS, copy_to=folder / "last")
    print(f"  worst prediction after three recordings: {error:.1%} off  (target <= 10%)")
