"""The project: its root, its shardctl.yaml, and what follows from them alone."""

import os
import posixpath
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from shardctl import masking
from shardctl.errors import ShardctlError
from shardctl.files import read_text, write_atomic
from shardctl.ids import digest

if TYPE_CHECKING:
    from shardctl.yamlfile import YamlFile

Loaded = TypeVar("Loaded")
CONFIG_NAME = "shardctl.yaml"
DEFAULT_WAIVES = "waivers/waives.txt"


def find_root(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        if any(os.path.exists(folder / mark) for mark in (CONFIG_NAME, DEFAULT_WAIVES, ".git")):
            return folder
    return None


def _has_settings(path: Path) -> bool:
    """A file of comments, as `init` writes it, is not worth importing the YAML libraries for."""
    return any(line.strip()[:1] not in ("", "#") for line in read_text(path).splitlines())


class Project:
    def __init__(self, start: Path | None = None, waives_file: Path | str | None = None) -> None:
        self.cwd = (start or Path.cwd()).resolve()
        self.root = find_root(self.cwd) or self.cwd
        self.config: YamlFile | None = None
        if (self.root / CONFIG_NAME).exists() and _has_settings(self.root / CONFIG_NAME):
            from shardctl import yamlfile

            self.config = yamlfile.YamlFile(self.root / CONFIG_NAME, "shardctl")
        self.settings: Mapping[str, Any] = self.config.data if self.config else {}
        #: The folder that waivers and test lists name tests from.
        self.base = Path(os.path.normpath(self.root / self.settings.get("rootdir", ".")))
        self.waives_file_is_named = waives_file is not None
        self.own_waives_file: Path = self.root / self.setting("waivers", "file", DEFAULT_WAIVES)
        self.waives_file = self.cwd / waives_file if waives_file else self.own_waives_file
        self.secrets = masking.in_force = masking.Secrets(self.setting("pytest", "secrets", ()))
        self._loaded: dict[Hashable, object] = {}
        self._entry_rules = [(rule["prefix"], rule["id"]) for rule in self.settings.get("entries", ())]

    @property
    def has_waivers(self) -> bool:
        return self.waives_file_is_named or self.waives_file.exists()

    def once(self, key: Hashable, load: Callable[[], Loaded]) -> Loaded:
        """Stages share files and collections, which one command needs to load only once."""
        if key not in self._loaded:
            self._loaded[key] = load()
        return cast(Loaded, self._loaded[key])

    def setting(self, section: str, key: str, default: Any = None) -> Any:
        return (self.settings.get(section) or {}).get(key, default)

    @property
    def stage_settings(self) -> list[Mapping[str, Any]]:
        """The stages' defaults, and each stage's own."""
        return [self.settings.get("stage-defaults") or {}, *(self.settings.get("stages") or ())]

    def where(self, *keys: str | int) -> str:
        """The place of a setting in shardctl.yaml."""
        assert self.config
        return self.config.where(*keys)

    def test_name(self, entry: str) -> str:
        """The name that an entry of a list or of waives.txt is collected under."""
        return self.secrets.hide_in_id(self._collected_as(entry))

    def is_mapped(self, entry: str) -> bool:
        return any(entry.startswith(prefix) for prefix, _ in self._entry_rules)

    def _collected_as(self, entry: str) -> str:
        for prefix, template in self._entry_rules:
            if entry.startswith(prefix):
                return str(template.replace("{entry}", entry))
        entry = entry.removeprefix(f"{self.base}/") if entry[:1] == "/" else entry
        if "./" in entry or "//" in entry or entry.endswith("/") or "\\" in entry:
            path, separator, rest = entry.partition("::")
            return posixpath.normpath(path.replace("\\", "/")) + separator + rest
        return entry

    @cached_property
    def machine_platforms(self) -> frozenset[str]:
        """The platform tags of this machine, from the environment and from markers."""
        tags = split_tags(os.environ.get("SHARDCTL_PLATFORM", ""))
        for tag, marker in (self.settings.get("platforms") or {}).items():
            if marker:
                from packaging.markers import Marker

                try:
                    tags += [tag] * Marker(marker).evaluate()
                except (ValueError, KeyError) as error:
                    raise ShardctlError(f"{self.where('platforms', tag)}: {error}") from None
        return frozenset(tags)

    def refuse_secrets(self, what: str, words: Iterable[str]) -> None:
        """For what must reach pytest as it is, and so cannot be masked."""
        if any(self.secrets.hide_in_output(word) != word for word in words):
            raise ShardctlError(
                f"{what} would hold the value of a secret. Jobs get secrets from their environment; "
                "take it out of pytest's arguments, the launcher and pytest.env."
            )

    def state_dir(self) -> Path:
        """Where locks, rendered files and runs are kept. Git ignores it."""
        folder = self.root / ".shardctl"
        if not (folder / ".gitignore").exists():
            write_atomic(folder / ".gitignore", "*\n")
        return folder

    def render(self, name: str, text: str) -> Path:
        """Store a file that a command needs. Its name follows its content, so it never changes."""
        path = self.state_dir() / "rendered" / f"{digest([text])}-{name}"
        if not (path.exists() and read_text(path) == text):
            write_atomic(path, text)
        return path

    @contextmanager
    def editing(self, path: Path) -> Iterator[None]:
        """Hold this around reading, changing and writing a file."""
        import fasteners

        with fasteners.InterProcessLock(self.state_dir() / f"{path.resolve().name}.lock"):
            yield


def split_tags(*values: str) -> list[str]:
    return [tag for value in values for tag in value.replace(",", " ").split()]
