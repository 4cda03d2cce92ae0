"""setup_aware with xdist's workers, beside pytest-split with each of xdist's modes. Needs pytest-xdist."""

from common import run, scratch, show
from setup_aware import SUITES, time_alone

SHARDS = 2
WORKERS = "-n2"
ALGORITHMS = ("least_duration", "duration_based_chunks")
MODES = ("load", "loadscope", "worksteal")


def slowest_shard_of_peer(algorithm, mode):
    command = f"pytest {WORKERS} --dist={mode} --durations-path=peer.json --splitting-algorithm={algorithm}"
    return max(time_alone(f"{command} --splits={SHARDS} --group={group + 1}") for group in range(SHARDS))


def compare(name):
    run("pytest", "--store-durations", "--durations-path=peer.json", "--shardctl-record=first")
    run("shardctl", "durations", "update", "first")
    split = (f"--splits={SHARDS}", "--splitting-algorithm=setup_aware")
    commands = run("shardctl", "command", *split, "--format=shell", "--", WORKERS).splitlines()
    ours = max(map(time_alone, commands))
    peers = {f"{one}, {mode}": slowest_shard_of_peer(one, mode) for one in ALGORITHMS for mode in MODES}
    best_peer = min(peers, key=peers.get)
    show(f"{name}: the best peer ({best_peer}) / setup_aware", peers[best_peer], ours, at_least=1)


for name in ("A", "B"):
    with scratch():
        SUITES[name].write()
        compare(name)
