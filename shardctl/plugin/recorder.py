"""Writes a record: one line for each test, begun when it starts and ended when it finishes."""

import json
import os
from collections.abc import Generator, Iterator
from contextlib import suppress
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import Any

import pytest

from shardctl.durations.setups import Setup
from shardctl.errors import ShardctlError
from shardctl.files import relative
from shardctl.plugin.meter import Meter, clock, date
from shardctl.plugin.shard import Shard
from shardctl.plugin.waiving import WAIVED
from shardctl.project import Project

MAX_MESSAGE = 2000
_ANNOUNCEMENT = pytest.StashKey[Path]()


def _begin(option: Any, cwd: Path) -> tuple[Path, dict[str, Any]]:
    """A new record's file, and the header of a shard that has collected nothing yet."""
    group, folder = getattr(option, "group", None) or 1, cwd / option.shardctl_record
    name = f"{option.shardctl_stage or 'shard'}-{group}-{os.urandom(6).hex()}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ShardctlError(f"cannot record into {folder}: {error.strerror}.") from None
    place = {"stage": option.shardctl_stage, "group": group, "splits": getattr(option, "splits", None) or 1}
    header = {"shardctl_record": 1, "run": name, "started": date(), **place, "split": None, "suite": ""}
    return folder / f"{name}.jsonl", header | {"platforms": [], "rootdir": ".", "tests": [], "dropped": []}


def announce(config: pytest.Config) -> None:
    """Leave word that a shard has begun, or an older record would vouch for one that dies while it starts."""
    with suppress(ShardctlError):  # the recorder will say so
        path, header = _begin(config.known_args_namespace, config.invocation_params.dir)
        path.write_text(
            json.dumps(header | {"errors": ["pytest ended before it had collected its tests"]}) + "\n"
        )
        config.stash[_ANNOUNCEMENT] = path


def withdraw(config: pytest.Config) -> None:
    if path := config.stash.get(_ANNOUNCEMENT, None):
        path.unlink(missing_ok=True)


def _secret_pieces(secret: str) -> Iterator[str]:
    """A secret's lines, and their ends as pytest shortens long values: `abc...xyz`."""
    for line in filter(None, secret.splitlines()):
        yield line
        for size in range(min(len(line) - 1, 120), 3, -1):
            yield from (f"{line[:size]}...", f"...{line[-size:]}")


class Recorder:
    def __init__(self, shard: Shard, project: Project, tags: frozenset[str]) -> None:
        self._shard, self._project, self._tags = shard, project, tags
        config = shard.config
        path, self._header = _begin(config.option, config.invocation_params.dir)
        self._origin = self._began = clock()
        self._file = open(path, "xb", buffering=0)  # noqa: SIM115
        config.add_cleanup(self._file.close)
        self._meter = Meter()
        config.pluginmanager.register(self._meter, "shardctl-meter")
        secrets = [os.environ.get(name, "") for name in project.setting("pytest", "secrets", ())]
        self._secrets = [piece for secret in secrets for piece in _secret_pieces(secret)]
        self._needs: dict[tuple[Setup, ...], int] = {(): 0}
        self._errors: list[str] = []
        self._reports: list[pytest.TestReport] = []

    def _hidden(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "...***..." if "..." in (secret[:3], secret[-3:]) else "***")
        return text

    def _write(self, *lines: object) -> None:
        self._file.write(self._hidden("".join(f"{json.dumps(line)}\n" for line in lines)).encode())

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._errors.append(f"{report.nodeid} failed to collect: {self._failure(report)['message']}")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        shard, config = self._shard, session.config
        header = self._header | {
            "run": getattr(config, "workerinput", {}).get("testrunuid", self._header["run"]),
            "split": shard.split,
            "suite": shard.suite,
            "platforms": sorted(self._tags),
            "rootdir": relative(config.rootpath, self._project.base),
            "errors": self._errors + ([f"refused to start: {shard.refusal}"] if shard.refusal else []),
            "tests": shard.tests,
            "dropped": shard.dropped,
        }
        self._file.write(f"{json.dumps(header)}\n".encode())
        withdraw(config)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    def _failure(self, report: Any) -> dict[str, Any]:
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash is None:
            return {"message": self._hidden(report.longreprtext)[-MAX_MESSAGE:]}
        where = f"{relative(crash.path, self._shard.config.rootpath)}:{crash.lineno}"
        return {"where": where, "message": self._hidden(crash.message)[:MAX_MESSAGE]}

    def _verdict(self, item: pytest.Item) -> tuple[str, dict[str, Any]]:
        """Of the last attempt: earlier ones were rerun. A subtest's failure is the test's."""
        outcome, reruns = "passed", 0
        extra: dict[str, Any] = {}
        for report in self._reports:
            if report.when == "setup":
                outcome, extra = "passed", {}
            if report.outcome == "passed":
                if outcome == "passed" and "wasxfail" in report.__dict__:
                    outcome = "xpassed"
            elif report.outcome == "failed" and outcome not in ("failed", "timeout"):
                extra = self._failure(report)
                outcome = "timeout" if extra["message"].startswith("Failed: Timeout") else "failed"
            elif report.outcome == "skipped" and outcome == "passed" and not hasattr(report, "context"):
                outcome = "xfailed" if hasattr(report, "wasxfail") else "skipped"
            elif report.outcome not in ("failed", "skipped"):
                reruns += 1
        if reruns:
            extra["reruns"] = reruns
        if WAIVED in item.stash:
            extra["bug"], extra["lifted"] = item.stash[WAIVED]
        return outcome, extra

    def pytest_runtest_logstart(self) -> None:
        self._meter.shared = 0.0  # again for each rerun, as only the last attempt's times count

    def _times(self, rerun: bool) -> str:
        """The phases fill the test's whole time, with pytest's own work in the last."""
        whole, reported = clock() - self._began, {report.when: report.duration for report in self._reports}
        # pytest's figures are nonsense if a test freezes the clock.
        setup = min(max(reported.get("setup", 0), 0), whole)
        call = min(max(reported.get("call", 0), 0), whole - setup)
        earlier = max(whole - sum(reported.values()), 0) if rerun else 0
        return f"{setup:.6f},{call:.6f},{whole - setup - call:.6f},{self._meter.shared + earlier:.6f}"

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        meter, request = self._meter, getattr(item, "_request", None)  # pytest lets go of it afterwards
        self._began = clock()
        # If the process dies now, this half of a line says where.
        test = encode_basestring_ascii(self._shard.id_of(item))
        self._file.write(f"[{test},{self._began - self._origin:.3f}".encode())
        result = yield
        outcome, extra = self._verdict(item)
        needs = meter.needs(item, request)
        if needs not in self._needs:
            self._needs[needs] = len(self._needs)
            meter.events.append({"needs": needs})
        details = json.dumps(extra) if extra else "null"
        times = self._times("reruns" in extra)
        self._file.write(f',"{outcome}",{times},{self._needs[needs]},{details}]\n'.encode())
        if meter.events:
            self._write(*meter.events)
        meter.events, self._reports = [], []
        return result
