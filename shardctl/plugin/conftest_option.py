"""The option by which a project's own conftest takes a file."""

import os
import tempfile
from pathlib import Path

import pytest


class ConftestOption:
    def __init__(self, config: pytest.Config, name: str | None) -> None:
        """`name` is from shardctl.yaml. This run need not have such an option."""
        self._config = config
        self._value = None
        if name:
            self._value = config.getoption(name, None)

    @property
    def file(self) -> Path | None:
        """None unless it names one file, which is there."""
        if not isinstance(self._value, str | os.PathLike):
            return None
        path = self._config.invocation_params.dir / self._value
        if not path.is_file():
            return None
        return path

    def replace(self, text: str) -> None:
        """Have it name a file with this text, until pytest ends."""
        folder = tempfile.TemporaryDirectory(prefix="shardctl-")
        self._config.add_cleanup(folder.cleanup)
        path = Path(folder.name, "lines.txt")
        path.write_text(text, encoding="utf-8")
        replacement: Path | str = path
        if isinstance(self._value, str):
            replacement = str(path)
        # pytest does not tell under which name it keeps an option.
        for name, value in vars(self._config.option).items():
            if value is self._value:
                setattr(self._config.option, name, replacement)
