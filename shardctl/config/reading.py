"""Turns shardctl.yaml into `Settings`. Its schema has already vouched for each key's type."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from shardctl.config.settings import (
    DbQuery,
    EntryRule,
    Fact,
    Platform,
    PytestSettings,
    Settings,
    SlurmAccount,
    SlurmSettings,
    Stage,
    Trigger,
    WaiverSettings,
)
from shardctl.config.shards import Algorithm
from shardctl.config.slurm_tags import check_slurm_tags
from shardctl.config.yaml_file import YamlFile
from shardctl.digests import digest
from shardctl.errors import ShardctlError
from shardctl.shell import split_words
from shardctl.timespans import parse_span

Section = Mapping[str, Any]

_LIST_KEYS = ("test-list", "test-db")
#: The settings that decide which tests run, and how.
_DEFINING = ("args", "env", "launcher", "platform", "test-list", "test-db", "gpus", "backend", "when")
#: The fact `stage`, as test-db files spell it. An on-demand stage has none, and so takes the blocks of both.
_STAGE_FACTS = {Trigger.PRE_MERGE: "pre_merge", Trigger.POST_MERGE: "post_merge"}


def read_settings(path: Path) -> Settings:
    file = YamlFile(path, "shardctl")
    # A key with nothing under it means the same as no key.
    data = {key: value for key, value in file.data.items() if value is not None}
    pytest = data.get("pytest", {})
    defaults = data.get("stage-defaults", {})
    stages = data.get("stages", [])
    settings = Settings(
        rootdir=data.get("rootdir", "."),
        rootdir_where=file.where("rootdir") if "rootdir" in data else file.name,
        entries=[EntryRule(**rule) for rule in data.get("entries", ())],
        assume_functions=data.get("assume-functions", False),
        waivers=_waivers(data.get("waivers", {})),
        platforms={
            tag: Platform(marker, file.where("platforms", tag))
            for tag, marker in data.get("platforms", {}).items()
        },
        pytest=_pytest(pytest, stage={}),
        source_exclude=data.get("source", {}).get("exclude", ()),
        together=data.get("together", ()),
        stages=[_stage(own, defaults, pytest, file.where("stages", at)) for at, own in enumerate(stages)],
        slurm={tag: _slurm(section) for tag, section in data.get("slurm", {}).items()},
        durations_files=[section["durations"] for section in (defaults, *stages) if "durations" in section],
        fingerprint=_fingerprint(pytest),
    )
    check_slurm_tags(settings, file)
    return settings


def _waivers(section: Section) -> WaiverSettings:
    return WaiverSettings(**{key.replace("-", "_"): value for key, value in section.items()})


def _words(values: Iterable[object]) -> list[str]:
    """YAML reads some words as numbers."""
    return [str(value) for value in values]


def _pytest(shared: Section, stage: Section, test_timeout: float | None = None) -> PytestSettings:
    """A stage adds to the shared arguments and variables, and replaces the launcher."""
    env = shared.get("env", {}) | stage.get("env", {})
    launcher = stage.get("launcher", shared.get("launcher", ()))
    if isinstance(launcher, str):
        launcher = split_words(launcher)
    return PytestSettings(
        args=_words([*shared.get("args", ()), *stage.get("args", ())]),
        env={name: str(value) for name, value in env.items()},
        launcher=_words(launcher),
        secrets=shared.get("secrets", ()),
        list_option=shared.get("test-list-option"),
        waives_option=shared.get("waives-file-option"),
        test_timeout=test_timeout,
    )


def _slurm(section: Section) -> SlurmSettings:
    fields = dict(section)
    if "accounts" in section:
        fields["accounts"] = [SlurmAccount(**choice) for choice in section["accounts"]]
    return SlurmSettings(**fields)


def _fingerprint(*sections: Section) -> str:
    defining = [[section.get(key) for key in _DEFINING] for section in sections]
    return digest([json.dumps(defining, sort_keys=True)])


def _with_defaults(own: Section, defaults: Section) -> Section:
    """Variables add up. A stage's own list, of either kind, replaces the default of either kind."""
    if any(key in own for key in _LIST_KEYS):
        defaults = {key: value for key, value in defaults.items() if key not in _LIST_KEYS}
    return {**defaults, **own, "env": defaults.get("env", {}) | own.get("env", {})}


def _seconds(section: Section, key: str, where: str) -> float | None:
    if key not in section:
        return None
    try:
        return parse_span(section[key])
    except ShardctlError as error:
        raise ShardctlError(f"{where}: {error}") from None


def _gpus(section: Section) -> int | None:
    if "gpus" not in section:
        return None
    return int(section["gpus"])


def _match(section: Section) -> Section:
    match: Section = section.get("test-db", {}).get("match", {})
    return match


def _trigger(section: Section) -> Trigger:
    """A stage that asks for the post-merge blocks is a post-merge stage, unless it says otherwise."""
    if "when" in section:
        return Trigger(section["when"])
    if _match(section).get("stage") == _STAGE_FACTS[Trigger.POST_MERGE]:
        return Trigger.POST_MERGE
    return Trigger.PRE_MERGE


def _db_query(section: Section) -> DbQuery | None:
    """The facts are what the stage's settings say, with its `match` on top."""
    if "test-db" not in section:
        return None
    match = _match(section)
    stated: dict[str, Fact | None] = {
        "system_gpu_count": _gpus(section),
        "backend": section.get("backend"),
        "stage": _STAGE_FACTS.get(_trigger(section)),
        **match,
    }
    facts = {key: fact for key, fact in stated.items() if fact is not None}
    return DbQuery(section["test-db"]["file"], facts, [key for key in match if key in facts])


def _with_choosing_default(own: Section, section: Section) -> Section:
    """Where the default `when` chooses test-db blocks, it defines the stage as a written one does."""
    if "test-db" in section and "when" not in section and "stage" not in _match(section):
        return {**own, "when": _trigger(section)}
    return own


def _stage(own: Section, defaults: Section, pytest: Section, where: str) -> Stage:
    if all(key in own for key in _LIST_KEYS):
        raise ShardctlError(f"{where}: give test-list or test-db, not both.")
    section = _with_defaults(own, defaults)
    platforms = section.get("platform", own["name"].split("-")[0])
    if isinstance(platforms, str):
        platforms = [platforms]
    algorithm = section.get("splitting-algorithm")
    nodes = int(section.get("nodes", 1))
    return Stage(
        name=own["name"],
        splits=int(section.get("splits", 1)),
        algorithm=Algorithm(algorithm) if algorithm else None,
        durations=section.get("durations"),
        test_list=section.get("test-list"),
        test_db=_db_query(section),
        pytest=_pytest(pytest, section, _seconds(section, "test-timeout", where)),
        platforms=platforms,
        backend=section.get("backend"),
        when=_trigger(section),
        gpus=_gpus(section),
        nodes=nodes,
        one_test=section.get("one-test", nodes > 1),
        timeout=_seconds(section, "timeout", where),
        fingerprint=_fingerprint(pytest, defaults, _with_choosing_default(own, section)),
        where=where,
    )
