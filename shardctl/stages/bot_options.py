"""The commands of a `/bot` comment, and their options.

A new option needs a row in `OPTIONS`, which the parser and the help read, and a field in `BotOptions`.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from shardctl.enums import StrEnum


class BotCommand(StrEnum):
    RUN = "run"
    KILL = "kill"
    SKIP = "skip"
    REUSE_PIPELINE = "reuse-pipeline"
    HELP = "help"


class Takes(Enum):
    """What an option makes of the words that follow it."""

    #: There must be none, and its value is True.
    NOTHING = auto()
    #: A list of names, which commas separate too. Giving the option again adds to it.
    NAMES = auto()
    #: The same, but a comma is part of the word, as in a test's id.
    WORDS = auto()
    #: All of them, as one string.
    SENTENCE = auto()
    #: One word. Without it, the value is True.
    OPTIONAL_ID = auto()


_METAVARS = {
    Takes.NOTHING: "",
    Takes.NAMES: '"A, B"',
    Takes.WORDS: "VALUE",
    Takes.SENTENCE: '"TEXT"',
    Takes.OPTIONAL_ID: "[ID]",
}


class BotOption(NamedTuple):
    takes: Takes
    effect: str

    def usage(self, name: str) -> str:
        return f"{name} {_METAVARS[self.takes]}".strip()


PASSED_ON = "passed on to the pipeline"

OPTIONS: Mapping[BotCommand, Mapping[str, BotOption]] = {
    BotCommand.RUN: {
        "--post-merge": BotOption(Takes.NOTHING, "add the post-merge and multi-GPU stages"),
        "--add-multi-gpu-test": BotOption(Takes.NOTHING, "add the multi-GPU stages"),
        "--only-multi-gpu-test": BotOption(Takes.NOTHING, "keep only the multi-GPU stages"),
        "--disable-multi-gpu-test": BotOption(Takes.NOTHING, "remove the multi-GPU stages"),
        "--gpu-type": BotOption(Takes.NAMES, "keep these platforms"),
        "--test-backend": BotOption(Takes.NAMES, "keep these backends, and stages that have none"),
        "--skip-test": BotOption(Takes.NOTHING, "run no test stage"),
        "--stage-list": BotOption(Takes.NAMES, "run these stages instead; `*` is a wildcard"),
        "--test": BotOption(Takes.WORDS, "run the shards that hold this test instead"),
        "--bug": BotOption(Takes.WORDS, "run this bug's waived tests, in the shards that hold them, instead"),
        "--extra-stage": BotOption(Takes.NAMES, "add these stages"),
        "--disable-fail-fast": BotOption(Takes.NOTHING, "go on after a failure"),
        "--reuse-test": BotOption(Takes.OPTIONAL_ID, PASSED_ON),
        "--disable-reuse-test": BotOption(Takes.NOTHING, PASSED_ON),
        "--detailed-log": BotOption(Takes.NOTHING, PASSED_ON),
        "--high-priority": BotOption(Takes.NOTHING, PASSED_ON),
        "--debug": BotOption(Takes.NOTHING, f"{PASSED_ON}; needs exactly one stage"),
    },
    BotCommand.KILL: {},
    BotCommand.SKIP: {"--comment": BotOption(Takes.SENTENCE, "why the tests are skipped; required")},
    BotCommand.REUSE_PIPELINE: {},
    BotCommand.HELP: {},
}


class BotOptions(NamedTuple):
    """The value of every option. The defaults are those of a comment that gives none."""

    post_merge: bool = False
    add_multi_gpu_test: bool = False
    only_multi_gpu_test: bool = False
    disable_multi_gpu_test: bool = False
    gpu_type: Sequence[str] = ()
    test_backend: Sequence[str] = ()
    skip_test: bool = False
    stage_list: Sequence[str] = ()
    test: Sequence[str] = ()
    bug: Sequence[str] = ()
    extra_stage: Sequence[str] = ()
    disable_fail_fast: bool = False
    reuse_test: bool | str = False
    disable_reuse_test: bool = False
    detailed_log: bool = False
    high_priority: bool = False
    debug: bool = False
    comment: str | None = None

    @property
    def replace_stages(self) -> bool:
        """Whether they say what to run instead of the usual stages."""
        return bool(self.stage_list or self.test or self.bug)

    @property
    def narrow_stages(self) -> bool:
        """Whether they may leave out some of the usual stages."""
        by_gpu_count = self.only_multi_gpu_test or self.disable_multi_gpu_test
        return bool(self.gpu_type or self.test_backend or by_gpu_count or self.skip_test)


def field_of(option: str) -> str:
    """An option's name in `BotOptions` and in JSON: `stage_list` for `--stage-list`."""
    return option.removeprefix("--").replace("-", "_")
