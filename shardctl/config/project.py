"""The project: its root, its settings, and what follows from them alone."""

import functools
import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from shardctl import masking
from shardctl.config.settings import CONFIG_NAME, DEFAULT_WAIVES, Platform, Settings
from shardctl.digests import digest
from shardctl.errors import ShardctlError
from shardctl.files import reached_from, read_text, write_atomic
from shardctl.text import comma_separated

#: For a function of a `Project` that looks at the disk. Each command opens its project anew, so it looks once
#: and never gets a stale answer. The bound lets a program that makes many requests forget the old ones.
once_per_project = functools.lru_cache(maxsize=4)


def find_root(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        if any(os.path.exists(folder / mark) for mark in (CONFIG_NAME, DEFAULT_WAIVES, ".git")):
            return folder
    return None


def _settings_in(root: Path) -> Settings:
    path = root / CONFIG_NAME
    if not path.exists():
        return Settings()
    lines = (line.strip() for line in read_text(path).splitlines())
    if all(not line or line.startswith("#") for line in lines):  # as `init` writes it
        return Settings()
    from shardctl.config.reading import read_settings  # PyYAML and jsonschema

    return read_settings(path)


def _is_this_machine(platform: Platform) -> bool:
    if not platform.marker:
        return False
    from packaging.markers import Marker

    try:
        return Marker(platform.marker).evaluate()
    except (ValueError, KeyError) as error:
        raise ShardctlError(f"{platform.where}: {error}") from None


class Project:
    def __init__(self, start: Path | None = None, waives_file: str | os.PathLike[str] | None = None) -> None:
        self.cwd = (start or Path.cwd()).resolve()
        self.root = find_root(self.cwd) or self.cwd
        self.settings = _settings_in(self.root)
        #: The folder that waivers and test lists name tests from.
        self.base = Path(os.path.normpath(self.root / self.settings.rootdir))
        #: Where shardctl keeps its locks, rendered files and runs.
        self.state_dir = self.root / ".shardctl"
        self.own_waives_file = self.root / self.settings.waivers.file
        self.waives_file_is_named = waives_file is not None
        self.waives_file = self.cwd / (waives_file or self.own_waives_file)
        self.secrets = masking.Secrets(self.settings.pytest.secrets)
        masking.in_force = self.secrets

    @property
    def has_waivers(self) -> bool:
        return self.waives_file_is_named or self.waives_file.exists()

    def from_base(self, path: str) -> str:
        """A path in shardctl.yaml, which counts from the root, as a stage's pytest reaches it."""
        return reached_from(self.base, path, given_in=self.root)

    def test_name(self, entry: str) -> str:
        """The name that an entry of a list or of waives.txt is collected under."""
        return self.secrets.hide_in_id(self._collected_as(entry))

    def is_mapped(self, entry: str) -> bool:
        return any(entry.startswith(rule.prefix) for rule in self.settings.entries)

    def _collected_as(self, entry: str) -> str:
        for rule in self.settings.entries:
            if entry.startswith(rule.prefix):
                return rule.id.replace("{entry}", entry)
        if entry.startswith("/"):
            entry = entry.removeprefix(f"{self.base}/")
        has_untidy_path = "./" in entry or "//" in entry or "\\" in entry or entry.endswith("/")
        if has_untidy_path:
            path, separator, rest = entry.partition("::")
            return posixpath.normpath(path.replace("\\", "/")) + separator + rest
        return entry

    @cached_property
    def machine_tags(self) -> frozenset[str]:
        """The platform tags of this machine, from the environment and from markers."""
        stated = comma_separated(os.environ.get("SHARDCTL_PLATFORM", ""))
        detected = [tag for tag, platform in self.settings.platforms.items() if _is_this_machine(platform)]
        return frozenset([*stated, *detected])

    def refuse_secrets(self, what: str, words: Iterable[str]) -> None:
        """For what must reach pytest as it is, and so cannot be masked."""
        if any(self.secrets.hide_in_output(word) != word for word in words):
            raise ShardctlError(
                f"{what} would hold the value of a secret. Jobs get secrets from their environment; "
                "take it out of pytest's arguments, the launcher and pytest.env."
            )

    def make_state_dir(self) -> Path:
        """`state_dir`, ready to be written to, and ignored by git."""
        if not (self.state_dir / ".gitignore").exists():
            write_atomic(self.state_dir / ".gitignore", "*\n")
        return self.state_dir

    def render(self, name: str, text: str) -> Path:
        """Store a file that a command needs. Its name follows its content, so it never changes."""
        path = self.make_state_dir() / "rendered" / f"{digest([text])}-{name}"
        if not (path.exists() and read_text(path) == text):
            write_atomic(path, text)
        return path

    @contextmanager
    def editing(self, path: Path) -> Iterator[None]:
        """Hold this around reading, changing and writing a file."""
        import fasteners

        with fasteners.InterProcessLock(self.make_state_dir() / f"{path.resolve().name}.lock"):
            yield
