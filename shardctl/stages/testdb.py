"""test-db files: blocks of tests, each with a condition on a stage's facts.

version: 0.0.1
l0_h100:                # the context, which may have any name
- condition:
    terms: {backend: pytorch}
    ranges: {system_gpu_count: {gte: 1, lte: 4}}
    wildcards: {gpu: ["*h100*"]}
  tests:
  - accuracy/test_models.py::test_chat TIMEOUT (90)
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.config.settings import DbQuery, Fact
from shardctl.errors import ShardctlError, nearest, some
from shardctl.suite.grammar import Entry
from shardctl.suite.testlist import parse_entries

Facts = Mapping[str, Fact]


class Range(NamedTuple):
    """Both ends are included."""

    gte: float = float("-inf")
    lte: float = float("inf")


class Condition(NamedTuple):
    """What a block asks of each fact, by the fact's key."""

    #: It must be equal to this.
    terms: Mapping[str, Fact]
    #: It must be a number within this.
    ranges: Mapping[str, Range]
    #: It must fit one of these globs, in any letter case.
    wildcards: Mapping[str, Sequence[str]]

    @classmethod
    def from_yaml(cls, data: Mapping[str, Any]) -> "Condition":
        ranges = {key: Range(**ends) for key, ends in data.get("ranges", {}).items()}
        wildcards = {key: _as_list(globs) for key, globs in data.get("wildcards", {}).items()}
        return cls(data.get("terms", {}), ranges, wildcards)

    @property
    def fact_keys(self) -> list[str]:
        return [*self.terms, *self.ranges, *self.wildcards]

    def holds(self, facts: Facts) -> bool:
        """A key that the facts lack counts as holding."""
        for key in _stated(self.terms, facts):
            if not _equal(facts[key], self.terms[key]):
                return False
        for key in _stated(self.ranges, facts):
            if not self.ranges[key].gte <= _number(key, facts[key]) <= self.ranges[key].lte:
                return False
        return all(_fits_any(facts[key], self.wildcards[key]) for key in _stated(self.wildcards, facts))


def _as_list(globs: str | list[str]) -> list[str]:
    if isinstance(globs, str):
        return [globs]
    return globs


def _stated(keys: Iterable[str], facts: Facts) -> list[str]:
    """The keys that the facts have. One in another letter case is refused, since it would always hold."""
    stated = []
    for key in keys:
        if key in facts:
            stated.append(key)
            continue
        for twin in facts:
            if twin.lower() == key.lower():
                raise ShardctlError(
                    f"a test-db condition says {key}, and the stage {twin}. Spell them alike."
                )
    return stated


def _equal(fact: Fact, term: Fact) -> bool:
    """Quotes in the YAML make no difference: 4 equals "4"."""
    return fact == term or str(fact) == str(term)


def _number(key: str, fact: Fact) -> float:
    try:
        return float(fact)
    except ValueError:
        raise ShardctlError(f"the stage's fact {key} is '{fact}', but a range needs a number.") from None


def _fits_any(fact: Fact, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(str(fact).lower(), glob.lower()) for glob in globs)


class _Block(NamedTuple):
    condition: Condition
    #: Lines as in a test list, and the number of each in the file.
    lines: Sequence[str]
    line_numbers: Sequence[int]


class TestDb:
    def __init__(self, path: Path) -> None:
        from shardctl.config.yaml_file import YamlFile  # PyYAML and jsonschema

        file = YamlFile(path, "test-db")
        self.name = file.name
        self._blocks: list[_Block] = []
        self._fact_keys: set[str] = set()
        (context,) = file.data.keys() - {"version"}
        for index, block in enumerate(file.data[context]):
            condition = Condition.from_yaml(block.get("condition") or {})
            self._fact_keys.update(condition.fact_keys)
            if block["tests"]:
                self._blocks.append(
                    _Block(condition, block["tests"], file.item_lines(context, index, "tests"))
                )

    def check(self, query: DbQuery, where: str) -> None:
        """Refuse misspelt facts: a wrong key lets in other machines' blocks, and a wrong value drops some."""
        for key in query.match_keys:
            if key not in self._fact_keys:
                hint = nearest(key, self._fact_keys) or f" In use: {some(sorted(self._fact_keys)) or 'none'}"
                raise ShardctlError(
                    f"{where}: no block of {self.name} uses the fact '{key}', so it would choose nothing. "
                    f"Correct it, or take it out of `match`.{hint}"
                )
        fact = str(query.facts.get("stage", ""))
        for block in self._blocks:
            term = str(block.condition.terms.get("stage", fact))
            if term != fact and term.replace("-", "_") == fact.replace("-", "_"):
                raise ShardctlError(
                    f"{where}: the fact `stage` is {fact}, but {self.name} says {term}. Spell them alike."
                )

    def entries(self, facts: Facts, keep: Callable[[str], bool] | None = None) -> list[Entry]:
        """Those of the blocks that hold. Lines that `keep` rejects are left out, without being parsed."""
        entries = []
        for block in self._blocks:
            if block.condition.holds(facts):
                entries += parse_entries(_numbered_lines(block, keep), self.name)
        return entries


def _numbered_lines(block: _Block, keep: Callable[[str], bool] | None) -> Iterator[tuple[int, str]]:
    for number, line in zip(block.line_numbers, block.lines, strict=True):
        if keep is None or keep(line):
            yield number, line
