"""The waiver commands with 5,000 waivers, the plugin's overhead, and `conflicts` over 500 branches."""

import os
import random

from common import IMPORT_CLICK, best, run, scratch, show, suite_of, write

WAIVES = "waivers/waives.txt"


def lines_for(tests, chance):
    prefixes = ["", "", "", "full:H100/"]
    bugs = "https://bugs.example.com"
    return sorted(
        f"{chance.choice(prefixes)}{test} SKIP ({bugs}/{chance.randrange(2000)})\n" for test in tests
    )


def commands(chance):
    ids = suite_of(300, 40, 5)
    chance.shuffle(ids)
    text = "".join(lines_for(ids[:5000], chance))
    write(WAIVES, text)
    fresh, check = iter(ids[5000:]), ["shardctl", "waivers", "check"]
    for label, target in (("no config", 2.5), ("config", 4)):
        tasks = (
            lambda: run("shardctl", "waive", "https://bugs.example.com/1", next(fresh)),
            [*check, "--skip-existence"],
        )
        waive, quick, full, click = best(*tasks, check, IMPORT_CLICK, rounds=15)
        show(f"waive / import click, {label}", waive, click, at_most=target)
        show(f"check without dead tests / import click, {label}", quick, click, at_most=target)
        show(f"check over 300 files / import click, {label}", full, click, at_most=10)
        write("shardctl.yaml", "waivers: {bug-url: 'https://bugs.example.com/{id}'}\nplatforms: {H100: }")
    os.remove("shardctl.yaml")
    collect = ["pytest", "--collect-only", "-q"]
    show(
        "collecting 60,000 tests, with / without the plugin",
        *best(collect, [*collect, "-p", "no:shardctl"]),
        at_most=1.05,
    )


def branches(chance):
    """Main moves on between forks. A tenth of the branches were squashed into it, and a few collide."""
    lines = lines_for([f"tests/test_f{n % 300}.py::test_{n}[case]" for n in range(5000)], chance)
    stream, mark = [], 0

    def commit(ref, parent, content, work):
        nonlocal mark
        mark += 1
        text = "".join(content)
        stream.append(
            f"commit refs/heads/{ref}\nmark :{mark}\ncommitter B <b@example.com> {mark} +0000\ndata 0\n"
        )
        stream.append(
            f"from :{parent}\n" * bool(parent) + f"M 644 inline {WAIVES}\ndata {len(text)}\n{text}\n"
        )
        stream.append(f"M 644 inline src/{work}.py\ndata 4\nwork\n")
        return mark

    def edited(content, number):
        gone = chance.randrange(len(content))
        return sorted(
            [*content[:gone], *content[gone + 1 :], *lines_for([f"tests/new.py::test_{number}"], chance)]
        )

    main = commit("main", 0, lines, "start")
    for number in range(500):
        theirs = edited(lines, number)
        commit(f"topic-{number}", main, theirs, number)
        if number % 5 == 0:
            squash = number % 10 == 0
            lines = theirs if squash else edited(lines, f"main{number}")
            main = commit("main", main, lines, number if squash else "main")
    run("git", "fast-import", "--quiet", stdin="".join(stream))
    run("git", "gc", "-q")
    loop = (
        f'for b in $(git for-each-ref --format="%(refname:short)"); do git diff "main...$b" -- {WAIVES}; done'
    )
    times = best(["shardctl", "waivers", "conflicts", "--base", "main"], ["bash", "-c", loop], rounds=3)
    show("conflicts over 500 branches / a loop of git diff", *times, at_most=1)


for benchmark in (commands, branches):
    with scratch():
        benchmark(random.Random(0))
