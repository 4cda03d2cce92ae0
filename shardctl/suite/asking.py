"""Replaces what a list says about some of its tests by what pytest finds in their files."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from shardctl.errors import ShardctlError, nearest, some
from shardctl.suite.collection import Collector
from shardctl.suite.entries import Mention, joint_entry, match_entries, no_match
from shardctl.suite.existence.files import SourceFiles
from shardctl.suite.ids import path_of
from shardctl.suite.simple_lines import exact_list
from shardctl.suite.tests import Suite, Test

WAYS_OUT = (
    "Write the list with `shardctl collect` where the tests can be imported, "
    "or pass --assume-functions (`assume-functions: true` in shardctl.yaml) if they are all plain "
    "functions that the list names one by one."
)


class CannotAsk(ShardctlError):
    """pytest cannot import the tests on this machine."""


def ask_pytest(collector: Collector, list_name: str, listed: Suite, about: Iterable[Test], why: str) -> Suite:
    """`listed`, with pytest's own tests in the files of `about`. `why` ends the words "pytest was asked"."""
    if collector.pytest.list_option:  # such a conftest complains about entries whose files are left out
        about = listed.tests
        collector = collector._replace(test_list=exact_list(collector.pytest.project, list_name, about))
    files = {path_of(test.name) for test in about}
    asked = [test for test in listed.tests if path_of(test.name) in files]
    return _answered(collector, list_name, listed, asked, _collect(collector, files, why))


def spell_out(collector: Collector, list_name: str, listed: Suite, wide: list[Test]) -> Suite:
    """`listed`, with the tests that `wide` stand for. A conftest that got the list would find none."""
    files = {path_of(test.name) for test in wide}
    collected = _collect(collector._replace(test_list=None), files, "which tests the list stands for")
    return _answered(collector, list_name, listed, wide, collected)


def _answered(
    collector: Collector, list_name: str, listed: Suite, about: list[Test], collected: Suite
) -> Suite:
    asked = [test for test in about if not collected.is_in_waived_file(test.name)]
    waived = [test for test in listed.tests if collected.is_in_waived_file(test.name)]
    found = _found_for(asked, collected) | _as_listed(waived)
    _refuse_dead(list_name, [test for test in asked if not found[test.name]], collected)
    suite = listed._replace(
        tests=_expanded(listed.tests, found),
        scopes=[*listed.scopes, *_scopes(asked, collected)],
        waived_files={**listed.waived_files, **collected.waived_files},
        as_module=listed.as_module or collected.as_module,
    )
    if collected.has_imposed_order and len(asked) + len(waived) == len(listed.tests):
        return _in_imposed_order(suite, collected, has_list_option=bool(collector.pytest.list_option))
    return suite


def _in_imposed_order(suite: Suite, collected: Suite, has_list_option: bool) -> Suite:
    """The list's order decides the shards, and the hooks' order how each of them runs."""
    final = sorted(collected.tests, key=lambda test: test.rank)
    position_of = {test.name: position for position, test in enumerate(final)}
    positions = [position_of.get(test.name, len(final)) for test in suite.tests]  # stand-ins run last
    order = sorted(range(len(positions)), key=positions.__getitem__)
    if has_list_option and order == sorted(order):  # that conftest follows whatever list it is given
        return suite
    return suite.ranked(order)._replace(has_imposed_order=True)


def _as_listed(tests: list[Test]) -> dict[str, list[Test]]:
    """This holds for the tests of a waived file that cannot be imported. A shard has a stand-in for each."""
    return {test.name: [test._replace(form=test.assumed_form)] for test in tests}


def _found_for(asked: list[Test], collected: Suite) -> dict[str, list[Test]]:
    """The collected tests that each listed one stands for, by its name."""
    positions = match_entries([test.name for test in asked], [test.name for test in collected.tests])
    return {name: [collected.tests[index] for index in own] for name, own in positions.items()}


def _collect(collector: Collector, files: Collection[str], why: str) -> Suite:
    present = list(filter(SourceFiles(collector.pytest.project.base).has, files))
    try:
        in_pytests_order = sorted(present or files, key=lambda path: path.split("/"))
        collected = collector.collect(in_pytests_order)
    except ShardctlError as error:
        raise CannotAsk(f"{error}\npytest was asked {why}. {WAYS_OUT}") from None
    waived = set(map(path_of, collected.waived_files))
    if skipped := [file for file in collected.skipped_files if file not in waived]:
        raise CannotAsk(f"pytest was asked {why}, but {some(skipped)} skips itself here. {WAYS_OUT}")
    return collected


def _refuse_dead(list_name: str, absent: list[Test], collected: Suite) -> None:
    """An entry whose tests were only deselected is not dead."""
    deselected = match_entries([test.name for test in absent], collected.deselected)
    dead = {test.entry: test.name for test in absent if test.entry and not deselected[test.name]}
    if dead:
        names = [test.name for test in collected.tests]
        raise no_match(list_name, dead, lambda name: nearest(name, names))


def _scopes(asked: list[Test], collected: Suite) -> list[str]:
    """The entries that name no single test, and so a function, class, file or folder."""
    single = {test.name for test in collected.tests}
    return [test.name for test in asked if test.name not in single and not test.name.endswith("]")]


def _expanded(listed: list[Test], found: Mapping[str, list[Test]]) -> list[Test]:
    """Each listed test that was asked about gives way to the tests found for it.

    A test has its place from its first mention, and its markers from all of them.
    """
    tests: dict[str, Test] = {}
    mentions: dict[str, list[Mention]] = {}
    for test in listed:
        for real in _standing_for(test, found):
            tests.setdefault(real.name, real)
            if test.entry:
                mentions.setdefault(real.name, []).append(Mention(test.name, test.entry))
    for name, own in mentions.items():
        if len(own) > 1:
            tests[name] = tests[name]._replace(entry=joint_entry(own))
    return list(tests.values())


def _standing_for(listed: Test, found: Mapping[str, list[Test]]) -> Iterator[Test]:
    if listed.name not in found:
        yield listed
        return
    for real in found[listed.name]:
        # Not pytest's id, since naming files on its command line can move its rootdir.
        test_id = listed.id + real.name.removeprefix(listed.name)
        yield real._replace(id=test_id, entry=listed.entry, renamed=None, rank=listed.rank)
