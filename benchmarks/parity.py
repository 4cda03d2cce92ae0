"""`select` and `command` against real pytest-split, in the working directory's suite.

Arguments go to pytest. Each of three kinds of durations is tried with both algorithms.
"""

import json
import random
import sys
import tempfile

from common import run, write

args, chance, differences = sys.argv[1:], random.Random(0), 0


def ids_in(output):
    return [line for line in output.split("\n\n=")[0].split("\n") if "::" in line]


with tempfile.TemporaryDirectory() as folder:
    quiet = ("--collect-only", "--verbosity=-1", "-p", "no:cacheprovider")
    ids = ids_in(run("pytest", *quiet, *args))
    run("shardctl", "collect", "-o", f"{folder}/list.txt", "--", *args)
    kinds = {
        "no": {},
        "full": {test: chance.lognormvariate(-3, 2) for test in ids},
        "partial, tied": {test: chance.choice([0.1, 0.2, 1]) for test in ids if chance.random() < 0.5},
    }
    for kind, durations in kinds.items():
        write(f"{folder}/d.json", durations)
        for algorithm in ("least_duration", "duration_based_chunks"):
            options = ["--splits=5", f"--group={chance.randint(1, 5)}", f"--splitting-algorithm={algorithm}"]
            options.append(f"--durations-path={folder}/d.json")
            listed = [*options, "--test-list", f"{folder}/list.txt"]
            command = json.loads(run("shardctl", "command", *listed, "--format=json"))["argv"]
            real = ids_in(run(*command, *quiet))  # pytest-split does the splitting, and the guard must agree
            answers = [
                run("shardctl", "select", *words).split("\n")[:-1]
                for words in ([*options, "--", *args], listed)
            ]
            same = bool(real) and all(answer == real for answer in answers)
            differences += not same
            print(
                f"{len(ids):,} tests, {kind} durations, {algorithm}: {'same' if same else 'DIFFERENT'}",
                flush=True,
            )
sys.exit(differences)
