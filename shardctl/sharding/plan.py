"""A plan file: a split, pinned so that later durations cannot change it."""

import json
from pathlib import Path
from typing import Any

from shardctl.checkout.source import Checkout
from shardctl.errors import ShardctlError
from shardctl.files import read_own, relative, shown
from shardctl.ids import digest
from shardctl.results.question import Planned
from shardctl.sharding.definition import definition
from shardctl.sharding.spec import Spec
from shardctl.sharding.split import Split
from shardctl.sharding.suite import Suite, Test
from shardctl.waivers.grammar import format_entry, parse_line

FORMAT = 2
_SETTINGS = ("args", "extra_args", "env", "launcher", "stage", "platforms", "test_timeout", "own_list_option")


def dump_plan(split: Split) -> str:
    spec, tests, files = split.spec, split.suite.tests, split.suite.files
    spec.project.refuse_secrets(
        "the plan", [*spec.args, *spec.extra_args, *spec.launcher, *spec.env.values()]
    )
    shards = []
    for group, estimate in zip(split.groups, split.estimates, strict=True):
        details = {tests[index].id: stored for index in group if (stored := tests[index].details())}
        entries = [tests[index].entry for index in group] if files is None else []
        shards.append({
            "estimate": round(estimate, 6),
            "tests": [tests[index].id for index in group],
            "seconds": [round(split.seconds[index], 6) for index in group],
            "guessed": [at for at, index in enumerate(group) if index in split.guessed],
            "entries": [entry and format_entry(entry._replace(comment="")) for entry in entries],
            "details": details,
        })  # fmt: skip
    plan = {
        "shardctl_plan": FORMAT,
        "digest": split.digest,
        "algorithm": spec.algorithm,
        "cwd": relative(spec.cwd, spec.project.root),
        "pytest": {key: getattr(spec, key) for key in _SETTINGS},
        "files": files,
        "definition": definition(spec.project, spec.stage),
        "scopes": split.suite.scopes,
        "source": split.suite.source or Checkout.of(spec.project).source.id,
    }
    plan["checksum"] = _checksum(plan | {"shards": shards})
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in plan.items()]
    return "{\n" + ",\n".join(lines) + ',\n"shards": [\n' + ",\n".join(map(json.dumps, shards)) + "\n]}\n"


def _checksum(plan: dict[str, Any]) -> str:
    """Of the content, so that a formatter or other line ends do no harm."""
    return digest([json.dumps(plan, sort_keys=True)])


def _read(path: Path) -> dict[str, Any]:
    plan = read_own(path, "shardctl_plan", FORMAT)
    if plan.pop("checksum", None) != _checksum(plan):
        raise ShardctlError(f"{shown(path)} was edited or damaged. Write it again with `shardctl plan`.")
    return plan


def read_promise(path: Path) -> Planned:
    """Only what `verify` holds the results against."""
    plan = _read(path)
    shards = plan["shards"]
    renamed = {t: d["renamed"] for shard in shards for t, d in shard["details"].items() if "renamed" in d}
    known = any(len(shard["guessed"]) < len(shard["tests"]) for shard in shards)
    return Planned(
        digest=plan["digest"],
        stage=plan["pytest"]["stage"],
        tests=[[test for test in shard["tests"] if renamed.get(test) != ""] for shard in shards],
        estimates=[shard["estimate"] if known else 0.0 for shard in shards],
        renamed={new: test for test, new in renamed.items()},
        platforms=plan["pytest"]["platforms"],
    )


def load_plan(spec: Spec) -> Split:
    """The split of `spec.plan`."""
    file = spec.cwd / str(spec.plan)
    plan = _read(file)
    now = definition(spec.project, plan["pytest"]["stage"])
    if changed := [name for name, then in plan.get("definition", {}).items() if now.get(name, then) != then]:
        raise ShardctlError(f"{changed[0]} has changed since {shown(file)} was made. Plan, or run, anew.")
    tests: list[Test] = []
    groups, seconds, guessed = [], [], set[int]()
    for shard in plan["shards"]:
        start, details = len(tests), shard["details"]
        own = [Test.from_details(t, details[t]) if t in details else Test(t, t) for t in shard["tests"]]
        if shard["entries"]:
            own = [
                t._replace(entry=raw and parse_line(raw))
                for t, raw in zip(own, shard["entries"], strict=True)
            ]
        tests += own
        groups.append(list(range(start, len(tests))))
        seconds += shard["seconds"]
        guessed.update(start + at for at in shard["guessed"])
    stored = {key: plan["pytest"][key] for key in _SETTINGS}
    stored["extra_args"] = [*stored["extra_args"], *spec.extra_args]
    stored["platforms"] = [*stored["platforms"], *spec.platforms]
    cwd = (spec.project.root / plan["cwd"]).resolve()
    path = spec.plan if Path(str(spec.plan)).is_absolute() else relative(file, cwd)
    spec = spec.given(shown(file), splits=len(groups), algorithm=plan["algorithm"])
    spec = spec._replace(cwd=cwd, plan=path, **stored)
    spec.check_group()
    estimates = [shard["estimate"] for shard in plan["shards"]]
    if plan["shardctl_plan"] == 1:
        plan |= {"scopes": _scopes_of_entries(spec, tests), "source": ""}
    suite = Suite(tests, plan["files"], scopes=plan["scopes"], source=plan["source"])
    return Split(spec, suite, groups, seconds, frozenset(guessed), estimates)


def _scopes_of_entries(spec: Spec, tests: list[Test]) -> list[str]:
    """Format 1 has only each test's line of the list."""
    named = {spec.project.test_name(test.entry.test) for test in tests if test.entry}
    return sorted(named - {test.name for test in tests} - {test.id for test in tests})
