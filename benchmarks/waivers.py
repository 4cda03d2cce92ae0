"""The waiver commands with 5,000 waivers, the plugin's overhead, and `conflicts` over 500 branches."""

import os
import random

from common import best, run, scratch, show, suite_of, write

WAIVES = "waivers/waives.txt"
WAIVERS = 5000
BUGS = 2000
FILES = 300
BRANCHES = 500
CONFIG = "waivers: {bug-url: 'https://bugs.example.com/{id}'}\nplatforms: {H100: }"


def waiver_lines(tests, chance):
    """A waiver for each test, in order. A quarter of them are for one platform."""
    lines = []
    for test in tests:
        prefix = chance.choice(["", "", "", "full:H100/"])
        lines.append(f"{prefix}{test} SKIP (https://bugs.example.com/{chance.randrange(BUGS)})\n")
    return sorted(lines)


def time_commands(label, unwaived_tests):
    def waive_another():
        run("shardctl", "waive", "https://bugs.example.com/1", next(unwaived_tests))

    check = ["shardctl", "waivers", "check"]
    tasks = {
        "waive": waive_another,
        "check without dead tests": [*check, "--skip-existence"],
        f"check over {FILES} files": check,
    }
    for what, seconds in zip(tasks, best(*tasks.values(), rounds=15), strict=True):
        print(f"{what}, {label}: {seconds:.3f} s", flush=True)


def commands(chance):
    tests = suite_of(files=FILES, functions=40, cases=5)
    chance.shuffle(tests)
    write(WAIVES, "".join(waiver_lines(tests[:WAIVERS], chance)))
    unwaived_tests = iter(tests[WAIVERS:])

    time_commands("no config", unwaived_tests)
    write("shardctl.yaml", CONFIG)
    time_commands("config", unwaived_tests)
    os.remove("shardctl.yaml")

    collect = ["pytest", "--collect-only", "-q"]
    times = best(collect, [*collect, "-p", "no:shardctl"])
    show(f"collecting {len(tests):,} tests, with / without the plugin", *times, at_most=1.05)


class FastImport:
    """Commits in the format of `git fast-import`, which makes hundreds of them in a moment."""

    def __init__(self):
        self._stream = []
        self._last_mark = 0

    def commit(self, branch, parent, waivers, module):
        """A commit with these lines in waives.txt, and the file src/MODULE.py. Returns its mark."""
        self._last_mark += 1
        mark = self._last_mark
        self._stream.append(f"commit refs/heads/{branch}\nmark :{mark}\n")
        self._stream.append(f"committer B <b@example.com> {mark} +0000\ndata 0\n")
        if parent:
            self._stream.append(f"from :{parent}\n")
        self._add_file(WAIVES, "".join(waivers))
        self._add_file(f"src/{module}.py", "work")
        return mark

    def _add_file(self, path, text):
        self._stream.append(f"M 644 inline {path}\ndata {len(text)}\n{text}\n")

    def store(self):
        run("git", "fast-import", "--quiet", stdin="".join(self._stream))
        run("git", "gc", "-q")


def with_one_swapped(waivers, new_test, chance):
    """The waivers less a random one, and with one for a new test."""
    kept = list(waivers)
    del kept[chance.randrange(len(kept))]
    return sorted(kept + waiver_lines([f"tests/new.py::test_{new_test}"], chance))


def make_branches(chance):
    """Main moves on between forks. A tenth of the branches were squashed into it, and a few collide."""
    history = FastImport()
    on_main = waiver_lines([f"tests/test_f{n % FILES}.py::test_{n}[case]" for n in range(WAIVERS)], chance)
    main = history.commit("main", parent=None, waivers=on_main, module="start")
    for number in range(BRANCHES):
        on_topic = with_one_swapped(on_main, number, chance)
        history.commit(f"topic-{number}", parent=main, waivers=on_topic, module=number)
        if number % 10 == 0:  # a squash of this branch
            on_main = on_topic
            main = history.commit("main", parent=main, waivers=on_main, module=number)
        elif number % 5 == 0:  # other work
            on_main = with_one_swapped(on_main, f"main{number}", chance)
            main = history.commit("main", parent=main, waivers=on_main, module="main")
    history.store()


def conflicts(chance):
    make_branches(chance)
    loop = (
        f'for b in $(git for-each-ref --format="%(refname:short)"); do git diff "main...$b" -- {WAIVES}; done'
    )
    times = best(["shardctl", "waivers", "conflicts", "--base", "main"], ["bash", "-c", loop], rounds=3)
    show(f"conflicts over {BRANCHES} branches / a loop of git diff", *times, at_most=1)


for benchmark in (commands, conflicts):
    with scratch():
        benchmark(random.Random(0))
