"""Reading and writing files, with errors that name them."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from shardctl.errors import ShardctlError

MAX_BYTES = 512 * 2**20
BOM = "\ufeff"


def decode(data: bytes, name: object) -> str:
    """The text of a file, with its byte-order mark and line ends as they are."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ShardctlError(f"{name}:{line}: not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise ShardctlError(f"{name}: holds NUL bytes, so it is not UTF-8 text. Save the file as UTF-8.")
    return text


def read_exact(path: Path | str, limit: int = MAX_BYTES) -> str:
    """Read a file, or standard input for `-`, with its byte-order mark if it has one."""
    try:
        if path == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with open(path, "rb") as stream:
                data = stream.read(limit + 1)
    except OSError as error:
        raise ShardctlError(f"cannot read {shown(path)}: {error.strerror}.") from None
    if len(data) > limit:
        raise ShardctlError(f"{shown(path)} is larger than the limit of {limit // 2**20} MiB.")
    return decode(data, shown(path))


def read_text(path: Path | str, limit: int = MAX_BYTES) -> str:
    return read_exact(path, limit).removeprefix(BOM)


def split_lines(text: str) -> list[str]:
    """Lines without their ends. `str.splitlines` would also cut ids at form feeds and the like."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def _near(error: json.JSONDecodeError) -> str:
    """The end of a message, with the text around the fault."""
    around = error.doc[max(0, error.pos - 60) : error.pos + 20]
    context = " ".join(line.strip() for line in around.strip().rsplit("\n", 2))
    if not context:
        return "."
    return f", near: {context}"


def parse_json(text: str, name: object) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ShardctlError(f"{name}:{error.lineno}: not valid JSON: {error.msg}{_near(error)}") from None
    except (RecursionError, ValueError):
        raise ShardctlError(f"{name}: the JSON is nested too deeply, or holds an endless number.") from None


def read_toml(path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ShardctlError(f"{shown(path)}: {error}") from None


def check_format(data: Any, key: str, name: object, newest: int = 1) -> int:
    """Files that only shardctl reads carry `{key: N}`, which tells their kind and their format."""
    if not isinstance(data, dict) or not isinstance(data.get(key), int):
        raise ShardctlError(f"{name} is not a {key.replace('_', ' ')} file.")
    version: int = data[key]
    if not 1 <= version <= newest:
        raise ShardctlError(
            f"{name} has format {version}, and this shardctl reads up to {newest}. Upgrade shardctl."
        )
    return version


def read_own(path: Path, key: str, newest: int = 1) -> dict[str, Any]:
    """Read a JSON file that shardctl wrote. See `check_format`."""
    data: dict[str, Any] = parse_json(read_text(path), shown(path))
    check_format(data, key, shown(path), newest)
    return data


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace a file so that a kill at any moment leaves the old content or the new."""
    if isinstance(content, str):
        content = content.encode()
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe must not be replaced
        path.write_bytes(content)
        return
    target = path.resolve()  # keep a symbolic link, and change what it points to
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def relative(path: Path | str, start: Path | str) -> str:
    return os.path.relpath(path, start).replace(os.sep, "/")


def reached_from(folder: Path, path: str, given_in: Path) -> str:
    """A path that counts from `given_in`, as it reads from `folder`. An absolute path stays as it is."""
    if os.path.isabs(path):
        return path
    return relative(given_in / path, folder)


def file_or_stdin(cwd: Path, path: str | os.PathLike[str]) -> Path | str:
    """What `read_text` takes for a path that a user gave."""
    if path == "-":
        return "-"
    return cwd / path


def shown(path: Path | str) -> str:
    """A path as a message shows it: from the working directory, if it lies below."""
    if path == "-":
        return "<stdin>"
    short = relative(path, os.curdir)
    if short.startswith("../"):
        return str(path)
    return short
