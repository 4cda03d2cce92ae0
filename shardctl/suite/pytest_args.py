"""Tells what pytest's arguments do to the choice of tests.

pytest's own parser cannot, since it knows a project's options only after importing its conftests. An
option that is not listed here is taken to be one that may choose tests, and may take a value.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.files import read_text
from shardctl.suite.ids import path_of

SPLIT_OPTIONS = ("--splits", "--group", "--splitting-algorithm", "--durations-path")
NO_ISOLATION = "--shardctl-no-isolation"
RANDOMLY_SEED = "--randomly-seed"
RANDOM_ORDER_SEED = "--random-order-seed"
FOLLOWS_CACHE = (
    "--lf and --sw choose tests by pytest's cache, which differs between shards and runs. "
    "Leave them out; `shardctl run --rerun` runs what failed."
)
_CACHE_OPTIONS = {
    *("--lf", "--last-failed", "--sw", "--stepwise"),
    *("--sw-skip", "--stepwise-skip", "--sw-reset", "--stepwise-reset"),
}
_FILTERS = {"-k", "-m", "--markexpr", "--keyword", "--deselect"}
_IGNORES = {"--ignore", "--ignore-glob"}
# Options of pytest and of common plugins that change neither which tests there are nor their order.
_HARMLESS_FLAGS = {
    *("-q", "-v", "-s", "-x", "-l", "--quiet", "--verbose", "--exitfirst", "--showlocals", "--no-header"),
    *("--strict", "--strict-config", "--strict-markers", "--disable-warnings", "--full-trace", "--runxfail"),
    *("--no-cov", "--cov-branch", "--cov-append", "--store-durations", "--clean-durations", "--cache-clear"),
}
_HARMLESS_WITH_VALUE = {
    *SPLIT_OPTIONS,
    *("-r", "-W", "-n", "--tb", "--color", "--capture", "--maxfail", "--durations", "--durations-min"),
    *("--basetemp", "--import-mode", "--junitxml", "--junit-xml", "--junit-prefix", "--log-file"),
    *("--log-level", "--log-cli-level", "--numprocesses", "--maxprocesses", "--timeout", "--timeout-method"),
    *("--cov", "--cov-report", "--cov-config", "--cov-fail-under", "--rootdir", "-c", "--config-file"),
    "--reruns",
    # These do change the order, but only a list is ever taken at its word, and that sets its own.
    *(RANDOMLY_SEED, RANDOM_ORDER_SEED),
}
_OTHERS_WITH_VALUE = {"-o", "--override-ini", "-p", "--confcutdir", "--dist", "--tx"}
_TAKES_VALUE = {*_FILTERS, *_IGNORES, *_HARMLESS_WITH_VALUE, *_OTHERS_WITH_VALUE}


class Argument(NamedTuple):
    #: None for a path, or for the value of an option that is not known here.
    option: str | None
    value: str | None = None

    @property
    def words(self) -> list[str]:
        return [word for word in (self.option, self.value) if word is not None]

    @property
    def is_harmless(self) -> bool:
        """Whether it is known to change neither which tests there are nor their order."""
        if self.option == "-p":
            return str(self.value).startswith("no:") and self.value not in ("no:unittest", "no:doctest")
        return self.option in _HARMLESS_FLAGS or self.option in _HARMLESS_WITH_VALUE


def _short_options(word: str) -> Iterator[Argument]:
    """`-vvmslow` is `-v -v -m slow`."""
    for end, letter in enumerate(word[1:], 2):
        option = f"-{letter}"
        if option in _TAKES_VALUE:
            yield Argument(option, word[end:].removeprefix("=") or None)
            return
        yield Argument(option)


def parse(words: Sequence[str]) -> list[Argument]:
    """Each option with its value, however the two are spelt."""
    arguments: list[Argument] = []
    awaits_value = False
    for word in words:
        is_long_option = word.startswith("--") and " " not in word
        if awaits_value and not is_long_option:
            arguments[-1] = arguments[-1]._replace(value=word)
        elif word.startswith("--"):
            option, equals, value = word.partition("=")
            arguments.append(Argument(option, value if equals else None))
        elif word.startswith("-") and word != "-":
            arguments.extend(_short_options(word))
        else:
            arguments.append(Argument(None, word))
        awaits_value = arguments[-1].option in _TAKES_VALUE and arguments[-1].value is None
    return arguments


def may_take_value(word: str) -> bool:
    """Whether the next word could be this one's value."""
    last = parse([word])[-1]
    return last.option is not None and last.value is None and last.option not in _HARMLESS_FLAGS


def values_of(words: Sequence[str], *options: str) -> list[str]:
    """The value of each use of these options."""
    return [found.value for found in parse(words) if found.option in options and found.value is not None]


def values_of_own(words: Sequence[str], option: str) -> list[str]:
    """As `values_of`, for a plugin's or a conftest's option that takes a value and is not listed here."""
    values = []
    for found, following in pairwise([*parse(words), Argument(None)]):
        if found.option == option and found.value is not None:
            values.append(found.value)
        elif found.option == option and following.option is None:
            values += following.words
    return values


def with_files_read(cwd: Path, words: Sequence[str]) -> list[str]:
    """pytest replaces `@FILE` by the lines of that file."""
    expanded = []
    for word in words:
        if word.startswith("@") and os.path.isfile(cwd / word[1:]):
            expanded += read_text(cwd / word[1:]).splitlines()
        else:
            expanded.append(word)
    return expanded


def take_options(words: Sequence[str], names: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """The named options' values, of which the last wins as in pytest, and the other words."""
    values = {}
    others = []
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if name not in names:
            others.append(word)
            continue
        if not equals:
            value = next(remaining, "")
            if not value:
                raise ShardctlError(f"pytest's option {name} lacks its value.")
        values[name] = value
    return values, others


def measures_coverage(words: Sequence[str]) -> bool:
    return any(word.startswith("--cov") for word in words)


def junit_path(cwd: Path, given: str) -> Path:
    """Where pytest writes the file that --junitxml names."""
    return cwd / os.path.expanduser(os.path.expandvars(given))


def refuse_cache_options(words: Sequence[str]) -> None:
    """The probe finds them too, but a list or a plan may answer without it."""
    if any(argument.option in _CACHE_OPTIONS for argument in parse(words)):
        raise ShardctlError(FOLLOWS_CACHE)


def filters(words: Sequence[str]) -> list[str]:
    """The words that deselect tests, such as `-m slow`."""
    return [word for argument in parse(words) if argument.option in _FILTERS for word in argument.words]


def ignores(words: Sequence[str]) -> list[str]:
    """The words that keep pytest out of files, such as `--ignore=docs`."""
    return [f"{found.option}={found.value}" for found in parse(words) if found.option in _IGNORES]


def shaping(words: Sequence[str]) -> list[Argument]:
    """The arguments that may, for all that is known here, choose or order tests."""
    return [argument for argument in parse(words) if not argument.is_harmless]


def _paths(words: Sequence[str]) -> list[str]:
    """The bare words, less those that may belong to an option that is not known here."""
    paths = []
    may_be_value = False
    for argument in parse(words):
        if argument.option is None and not may_be_value:
            paths += argument.words
        may_be_value = argument.value is None and not argument.is_harmless
    return paths


def selecting(words: Sequence[str]) -> list[str]:
    """The words that choose among a suite's tests."""
    return _paths(words) + filters(words) + ignores(words)


def portable(words: Sequence[str]) -> list[str]:
    """The words of another host's command that shape the collection, and that work here too."""
    kept = filters(words) + ignores(words)
    for argument in parse(words):
        option = argument.option or ""
        if option in ("-p", "-o", "--override-ini", "--import-mode"):
            kept += argument.words
        elif option.startswith(("--doctest", "--nbval")):
            kept.append("=".join(argument.words))
    if "loadgroup" in values_of(words, "--dist"):  # with workers, it may change the ids
        kept += ["--dist=loadgroup", *(f"-n{count}" for count in values_of(words, "-n", "--numprocesses"))]
        kept += [f"--tx={spec}" for spec in values_of(words, "--tx")]
    return kept


def folders(cwd: Path, words: Sequence[str]) -> Iterator[Path]:
    """The folder of each path among the words."""
    for argument in parse(words):
        if argument.option is not None:
            continue
        path = os.path.abspath(cwd / path_of(str(argument.value)))
        if os.path.isdir(path):
            yield Path(path)
        elif os.path.exists(path):
            yield Path(path).parent


def narrows(cwd: Path, words: Sequence[str]) -> bool:
    """Whether the words choose which files pytest collects."""
    return bool(ignores(words)) or any(folders(cwd, words))
