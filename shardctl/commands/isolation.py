"""Tells where a command cannot honour ISOLATION."""

from collections.abc import Iterable, Sequence

from shardctl.commands.launchers import rank_launcher
from shardctl.errors import ShardctlError, some
from shardctl.sharding.split import Split
from shardctl.suite.pytest_args import NO_ISOLATION
from shardctl.suite.tests import Test

_OPTIONS_WITH_MARKERS = ("--shardctl-test-list", "--shardctl-plan")


def isolated_ids(tests: Iterable[Test]) -> list[str]:
    return list(dict.fromkeys(test.id for test in tests if test.entry and test.entry.isolation))


class Isolation:
    """Of one split. It refuses for all shards alike, so that none of them starts."""

    def __init__(self, split: Split, has_plugin: bool) -> None:
        self._pytest = split.options.pytest
        self._has_plugin = has_plugin
        self._isolated = isolated_ids(split.suite.tests)
        self._rank_launcher = rank_launcher(split.launcher)

    @property
    def needs_a_launch_to_isolate(self) -> bool:
        """Whether only starting the launcher again gives an ISOLATION test a process that works."""
        return self._rank_launcher is not None and self._isolates(self._pytest.args)

    def check(self, args: Sequence[str]) -> None:
        """Refuse a command with these arguments if it would not isolate the tests that ask for it."""
        if not self._isolates(args):
            return
        subject = f"ISOLATION, on {some(self._isolated, 1)},"
        if not self._has_plugin:
            raise ShardctlError(
                f"{subject} needs shardctl's plugin, which --no-guard leaves out. Drop one of the two."
            )
        if self._rank_launcher:
            raise ShardctlError(
                f"{subject} needs a second process, which cannot join the ranks that {self._rank_launcher} "
                f"starts. {self._ways_out_of_ranks()}"
            )
        if not any(word.startswith(_OPTIONS_WITH_MARKERS) for word in args):
            raise ShardctlError(
                f"{subject} needs a list for shardctl's plugin, and the command's own is on another host. "
                "Add --shardctl-test-list with that host's path of the list that has the marker, "
                f"or {NO_ISOLATION} if the pipeline isolates tests itself."
            )

    def _isolates(self, args: Sequence[str]) -> bool:
        return bool(self._isolated) and NO_ISOLATION not in [*args, *self._pytest.implied_args()]

    def _ways_out_of_ranks(self) -> str:
        ways = (
            "Use `shardctl run`, which starts the launcher again for each such test, "
            f"or give the test a stage of its own and add {NO_ISOLATION} to its `args`."
        )
        if self._rank_launcher == "srun":
            return f"{ways} If srun is to start one task without MPI, give it --ntasks=1."
        return ways
