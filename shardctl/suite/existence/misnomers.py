"""Names that can stand for no test, as against those of tests that are gone."""

import re
from pathlib import Path

from shardctl.suite.existence.contents import Contents, tool_folder_in
from shardctl.suite.existence.files import SourceFiles, is_arguments
from shardctl.suite.existence.gaps import Gaps
from shardctl.suite.existence.plugins import PluginSources
from shardctl.suite.ids import path_of, without_group

#: As in `::test_a[1] -m slow`, or in a line of pytest's summary.
_WORDS_AFTER_AN_ID = r"[\w:]+(?:\[.*\]\s|\s+-)"
_ARGUMENTS = (
    "it reads as pytest's arguments, and a waiver names one test, class, file or folder. "
    "If it is an entry of a test list, map it with an `entries` rule in shardctl.yaml."
)


class Misnomers:
    """Names count from the folder `base`."""

    def __init__(self, base: Path, files: SourceFiles, plugins: PluginSources, gaps: Gaps) -> None:
        self._files = files
        self._plugins = plugins
        self._gaps = gaps
        self._contents = Contents(base, files, plugins, gaps)
        #: By the arguments of `_why_path_has_no_test`, since many names share a path.
        self._why_no_test_at: dict[tuple[str, bool], str | None] = {}

    def without_xdist_group(self, name: str) -> str:
        """A name without xdist's `@group`. It stays whole if a plugin may have put the `@` there."""
        bare = without_group(name)
        if bare == name or bare.endswith("]"):
            return bare
        if self._has_pytests_own_names(path_of(name)) or self._plugins.uses_xdist_groups:
            return bare
        return name

    def why_no_test(self, name: str) -> str | None:
        """Why a name can stand for no test, even if its files are all there; None if it may."""
        path, _, inner = name.partition("::")
        place = (path, bool(inner))
        if place not in self._why_no_test_at:
            self._why_no_test_at[place] = self._why_path_has_no_test(path, starts_an_id=bool(inner))
        if why := self._why_no_test_at[place]:
            return why
        if (bare := self.without_xdist_group(name)) != name:
            return f"xdist adds {name.removeprefix(bare)} to the id. Write {bare}."
        has_more_words = not name.endswith("]") and re.match(_WORDS_AFTER_AN_ID, inner)
        if has_more_words and self._has_pytests_own_names(path):
            return _ARGUMENTS
        return None

    def _why_path_has_no_test(self, path: str, starts_an_id: bool) -> str | None:
        if path == "." or path.startswith("/"):
            return "it is not a path below the folder that tests are named from."
        if folder := tool_folder_in(path):
            return f"{folder} holds a tool's own files, and no test."
        if self._files.has(path):
            return self._why_contents_have_no_test(path, starts_an_id)
        if is_arguments(path) and not self._gaps.may_hide(path):
            return _ARGUMENTS
        return None

    def _why_contents_have_no_test(self, path: str, starts_an_id: bool) -> str | None:
        """The file of an id is not judged: whoever has an id has seen some pytest collect that file."""
        if starts_an_id:
            if self._files.is_folder(path) and not self._plugins.may_collect(f"{path}/"):
                return f"{path} is a folder, and an id starts with its test's file."
        elif not self._contents.may_hold_tests(path):
            return (
                f"nothing here collects a test from {path}. If a plugin on other machines does, "
                "name it in pytest's `required_plugins`."
            )
        return None

    def _has_pytests_own_names(self, path: str) -> bool:
        return path.endswith(".py") and not self._plugins.may_make_tests(path)
