"""test-db files: blocks of tests, each with a condition on a stage's facts."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from itertools import compress, repeat
from pathlib import Path
from typing import Any

from shardctl.errors import ShardctlError
from shardctl.suite.grammar import Entry
from shardctl.suite.testlist import parse_entries


def _in_range(key: str, fact: Any, bounds: Mapping[str, float]) -> bool:
    try:
        return bounds.get("gte", float(fact)) <= float(fact) <= bounds.get("lte", float(fact))
    except ValueError:
        raise ShardctlError(f"the stage's fact {key} is '{fact}', but a range needs a number.") from None


def _fits_any(fact: Any, globs: str | list[str]) -> bool:
    return any(
        fnmatchcase(str(fact).lower(), glob.lower())
        for glob in ([globs] if isinstance(globs, str) else globs)
    )


def holds(condition: Mapping[str, Any], facts: Mapping[str, Any]) -> bool:
    """A key that the facts lack counts as holding."""

    def known(kind: str) -> list[tuple[str, Any]]:
        for key in condition.get(kind, {}).keys() - facts.keys():
            if twin := next((fact for fact in facts if fact.lower() == key.lower()), None):
                raise ShardctlError(
                    f"a test-db condition says {key}, and the stage {twin}. Spell them alike."
                )
        return [(key, wanted) for key, wanted in condition.get(kind, {}).items() if key in facts]

    return (
        all(facts[key] == term or str(facts[key]) == str(term) for key, term in known("terms"))
        and all(_in_range(key, facts[key], bounds) for key, bounds in known("ranges"))
        and all(_fits_any(facts[key], globs) for key, globs in known("wildcards"))
    )


class TestDb:
    def __init__(self, path: Path) -> None:
        from shardctl.config.yaml_file import YamlFile  # PyYAML and jsonschema

        self._file = YamlFile(path, "test-db")
        self.name = self._file.name
        self._context = next(key for key in self._file.data if key != "version")
        self._blocks = self._file.data[self._context]

    def entries(self, facts: Mapping[str, Any], keep: Callable[[str], bool] | None = None) -> list[Entry]:
        """Of the blocks that hold. Lines that `keep` rejects are not even parsed."""
        entries = []
        for number, block in enumerate(self._blocks):
            if block["tests"] and holds(block.get("condition") or {}, facts):
                kept = list(map(keep, block["tests"])) if keep else repeat(True)
                if any(kept):
                    lines = self._file.item_lines(self._context, number, "tests")
                    entries += parse_entries(
                        compress(zip(lines, block["tests"], strict=True), kept), self.name
                    )
        return entries
