"""Works out the edit that removes a bug's waivers.

A test that is asked for stands for the waivers of exactly that name or, if there are none, for the bug's
waivers inside it. A wider waiver is never removed or cut up for the sake of one test.
"""

from collections.abc import Collection, Iterable, Sequence

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, nearest, some
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.waivers.bugs import Bug
from shardctl.waivers.edit import Edit, removal
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers, platform_covers, platforms_meet
from shardctl.waivers.subjects import as_plugin_names_it


def remove_waivers(
    project: Project,
    file: WaivesFile,
    bug: Bug,
    subjects: Sequence[Entry],
    *,
    platform: str | None,
    any_bug: bool,
) -> Edit:
    """Remove the bug's waivers of these tests or, with no tests, all that it has on `platform`."""
    waivers = Waivers(project, file.waivers)
    held = set(waivers.bugs.held_by(bug, waivers.entries))
    gone: set[Entry] = set()
    if subjects:
        for asked in subjects:
            gone.update(_waivers_for(asked, waivers, file, held, any_bug))
    else:
        gone.update(_on_platform(held, platform))
    if not gone:
        raise _no_waiver_names(bug, platform, waivers, file)

    removed = sorted(gone, key=lambda waiver: waiver.line)
    notes = [_still_waived(waiver, waivers, file, gone) for waiver in removed]
    return removal(file, removed)._replace(notes=[note for note in notes if note])


def _on_platform(waivers: Iterable[Entry], platform: str | None) -> list[Entry]:
    """Those written for just this platform. Without a platform, all of them."""
    return [waiver for waiver in waivers if platform is None or waiver.platform == platform]


def _waivers_for(
    asked: Entry, waivers: Waivers, file: WaivesFile, held: Collection[Entry], any_bug: bool
) -> list[Entry]:
    """The waivers that a test stands for: at least one. `held` are those of the bug."""
    if waivers.name_of(asked) not in waivers.by_name:  # a line that has xdist's group must stay removable
        asked = as_plugin_names_it(waivers.project, asked)
    name = waivers.name_of(asked)
    if exact := _on_platform(waivers.by_name.get(name, ()), asked.platform):
        removable = [waiver for waiver in exact if any_bug or waiver in held]
        if not removable:
            raise _held_by_another_bug(exact[0], waivers, file)
        return removable
    inside = [waiver for waiver in held if name in containers(waivers.name_of(waiver))]
    removable = _on_platform(inside, asked.platform)
    if not removable:
        raise _has_no_waiver(asked, waivers, file)
    return removable


def _still_waived(removed: Entry, waivers: Waivers, file: WaivesFile, gone: Collection[Entry]) -> str | None:
    """A warning, if other waivers go on excusing the tests of a removed one."""
    left = [other for other in waivers.covering(waivers.name_of(removed)) if other not in gone]
    for other in left:
        if platform_covers(other.platform, removed.platform):
            return f"{removed.subject} is still waived by {file.where(other.line)}: {other.raw}"
    if left and not removed.platform:
        platforms = {other.platform for other in left if other.platform}
        return f"{removed.test} is still waived on {some(sorted(platforms))}."
    return None


def _held_by_another_bug(waiver: Entry, waivers: Waivers, file: WaivesFile) -> ShardctlError:
    return ShardctlError(
        f"{file.where(waiver.line)}: {waiver.subject} is held by {waivers.bugs.label(waiver)}. "
        "Unwaive it under that bug, or pass --any-bug."
    )


def _has_no_waiver(asked: Entry, waivers: Waivers, file: WaivesFile) -> ShardctlError:
    for wider in waivers.covering(waivers.name_of(asked)):
        if platforms_meet(asked.platform, wider.platform):
            return ShardctlError(
                f"{file.where(wider.line)}: {asked.subject} has no waiver of its own. "
                f"It is covered by {wider.raw}"
            )
    waived_tests = [waiver.test for waiver in waivers.entries]
    return ShardctlError(f"{asked.subject} is not waived.{nearest(asked.test, waived_tests)}")


def _no_waiver_names(bug: Bug, platform: str | None, waivers: Waivers, file: WaivesFile) -> ShardctlError:
    wanted = "waiver"
    if platform:
        wanted += f" on {platform}"
    labels = {waivers.bugs.label(waiver) for waiver in waivers.entries}
    return ShardctlError(f"no {wanted} in {file.name} names {bug.text}.{nearest(bug.text, labels)}")
