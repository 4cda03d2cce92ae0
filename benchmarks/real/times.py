"""The slowest setup_aware shard against plain pytest-split's, and against the bound.

These are wall times of whole pytest processes. Making the commands, which CI does once, is not in them.
"""

from common import show

from real import contenders
from real.contenders import PYTEST_SPLITS_ALGORITHMS, SETUP_AWARE, SHARDS
from real.outcomes import comparison
from real.race import Race

#: The most that setup_aware may take, as a multiple of the better of pytest-split's algorithms.
TARGET = 1.03


def _pytest_splits(project, durations, suffix=""):
    return [
        contenders.plain_pytest_split(project, algorithm, durations, name=algorithm + suffix)
        for algorithm in PYTEST_SPLITS_ALGORITHMS
    ]


def _show_contender(race, contender, expected):
    shards = " ".join(f"{seconds:.2f}" for seconds in race.shard_seconds(contender))
    runs = race.runs_of_slowest(contender)
    print(
        f"  {contender.name}: {min(runs):.2f} s, the least of {len(runs)} up to {max(runs):.2f} s; "
        f"shards {shards}; {comparison(expected, race.outcomes(contender))}"
    )


def compare_times(project, recording, rounds):
    folder = project.measured_with_this_code / "times"
    updated = recording.learn(folder / "durations.json")
    ours = contenders.made_by_shardctl(project, SETUP_AWARE, updated)
    peers = _pytest_splits(project, recording.stored_durations)
    on_our_file = []
    if project.suite.compares_files:
        on_our_file = _pytest_splits(project, updated, suffix=" on the updated file")
    sharded = [ours, *peers, *on_our_file]

    start_up, unsharded = contenders.start_up(project), contenders.unsharded(project)
    for_the_bound = [start_up]
    if project.suite.bound_target:
        # Elsewhere the recording's time must do, though recording and noise make it a little long.
        for_the_bound.append(unsharded)

    race = Race(project, folder)
    race.run([*sharded, *for_the_bound], rounds)

    expected = recording.outcomes()
    for contender in sharded:
        _show_contender(race, contender, expected)
    whole = min(recording.seconds(), race.seconds(unsharded))
    print(f"  unsharded: {whole:.2f} s, with a start-up of {race.seconds(start_up):.2f} s")
    bound = race.seconds(start_up) + (whole - race.seconds(start_up)) / SHARDS
    better = min(peers, key=race.seconds)
    show(f"  setup_aware / {better.name}", race.seconds(ours), race.seconds(better), at_most=TARGET)
    show("  setup_aware / the bound", race.seconds(ours), bound, at_most=project.suite.bound_target)
    for on_ours, on_its_own in zip(on_our_file, peers, strict=False):
        show(f"  {on_ours.name} / on its own", race.seconds(on_ours), race.seconds(on_its_own))
