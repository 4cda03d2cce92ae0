"""How the names of stages and shards are written in the names of files."""

import re
import unicodedata

from shardctl.config.settings import Settings
from shardctl.config.shards import shard_name

#: What Windows and upload-artifact reject, a dot that would hide the file, and the two marks used here.
_UNSAFE = r'[\x00-\x1f"*/:<>?\\|%~]|^\.'
_ESCAPE = r"%([0-7][0-9A-F])"


def escaped(name: str) -> str:
    """Such as `py3%3Aunit` for `py3:unit`."""
    return re.sub(_UNSAFE, lambda letter: f"%{ord(letter[0]):02X}", name)


def unescaped(file_name: str) -> str:
    return re.sub(_ESCAPE, lambda escape: chr(int(escape[1], 16)), file_name)


def _folded(name: str) -> str:
    """As macOS compares file names."""
    return unicodedata.normalize("NFD", name).casefold()


def stage_file_name(settings: Settings, stage: str) -> str:
    """Of stages whose names differ only in case, the second is NAME~2, and so on."""
    folded = _folded(stage)
    alike = [other.name for other in settings.stages if _folded(other.name) == folded]
    if stage in alike[1:]:
        return f"{escaped(stage)}~{alike.index(stage) + 1}"
    return escaped(stage)


def shard_file_name(settings: Settings, stage: str | None, group: int) -> str:
    return shard_name(stage_file_name(settings, stage or ""), group)
