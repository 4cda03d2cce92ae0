"""Follows a launch script's `cd` lines, without running it, to where it runs its pytestCommand."""

import posixpath
import re
from dataclasses import dataclass
from typing import NamedTuple

from shardctl.commands.script_pieces import QUOTED, Kind, pieces_of
from shardctl.shell import split_words

_NAMES_COMMAND = r"\$\{?pytestCommand\b"
#: A keyword or a bracket may stand before it.
_CHANGES_FOLDER = r"(?:^|\b(?:if|then|else|elif|do)\s|[{()]\s*)\s*(?:cd|pushd|popd)(?:\s|$)"
_OPENS_BLOCK = r"^(?:(?:then|else|do)\s+)?(?:if|case|for|while|until|select)\b|(?<![^\s)])\{(?!\S)"
_CLOSES_BLOCK = r"^(?:fi|esac|done|\})(?!\S)"


class Folder(NamedTuple):
    #: From where the script starts.
    path: str = "."
    #: The `cd` after which only running the script would tell. `path` then means nothing.
    lost_at: str | None = None

    def entering(self, target: str, command: str) -> "Folder":
        """`command` is how a message shows this step."""
        if re.search(r"^[-~]|[$`*?]", target):
            return Folder(lost_at=command)
        if self.lost_at and not posixpath.isabs(target):
            return self
        return Folder(posixpath.normpath(posixpath.join(self.path, target)))


@dataclass
class _Shell:
    """The script's own shell or a subshell, as far as it has been read."""

    folder: Folder
    #: How many conditions, loops and functions are open.
    depth: int = 0
    #: The command that is being read, and the operator before it.
    command: str = ""
    operator: str = ";"
    #: A here-document names the pytestCommand, so a later `cd` may come too late.
    may_have_run: bool = False

    @property
    def runs_pytest(self) -> bool:
        is_printed = re.match(r"\s*(echo|printf)\b", self.command)
        return bool(re.search(_NAMES_COMMAND, self.command)) and not is_printed

    def end_command(self, operator: str) -> None:
        command, self.command = self.command.strip(), ""
        if not command and operator == "\n":  # as after `&&`, which goes on in the next line
            return
        unquoted = re.sub(QUOTED, "_", command)
        self.depth += len(re.findall(_OPENS_BLOCK, unquoted))
        if re.search(_CHANGES_FOLDER, unquoted):
            self._change_folder(command, is_forked=operator in ("|", "&"))
        if re.match(_CLOSES_BLOCK, unquoted):
            self.depth = max(self.depth - 1, 0)
        self.operator = operator

    def _change_folder(self, command: str, is_forked: bool) -> None:
        is_sure = self.depth == 0 and self.operator in (";", "\n") and not (is_forked or self.may_have_run)
        if is_sure and re.match(r"(cd|pushd)\s+\S", command) and not re.search("[$`]", command):
            self.folder = self.folder.entering(split_words(command)[-1], command)
        else:
            self.folder = Folder(lost_at=command)

    def pass_document(self, text: str) -> None:
        """A here-document is only text, unless it may be a script that runs the pytestCommand."""
        if not re.search(_NAMES_COMMAND, text):
            return
        self.may_have_run = True
        for command in map(str.strip, re.split(r"[;&|\n]", text)):
            if re.search(_CHANGES_FOLDER, command):
                self.folder = Folder(lost_at=command)


def find_folder(script: str) -> Folder:
    #: The innermost comes last. Its `cd` ends with it.
    shells = [_Shell(Folder())]
    for piece in pieces_of(script):
        shell = shells[-1]
        if piece.kind is Kind.TEXT:
            shell.command += piece.text
        elif piece.kind is Kind.HERE_DOCUMENT:
            shell.pass_document(piece.text)
        elif shell.runs_pytest:
            break
        elif piece.kind is Kind.OPENING:
            shell.command += "(...)"
            shells.append(_Shell(shell.folder))
        else:
            shell.end_command(piece.text)
            # Inside a block, a bracket ends a pattern of `case`.
            if piece.kind is Kind.CLOSING and shell.depth == 0 and len(shells) > 1:
                shells.pop()
    return shells[-1].folder
