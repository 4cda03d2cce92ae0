"""Reads the removed and added lines from git's patches."""

from dataclasses import dataclass, field

#: The options that make git print what `Patch` reads, whatever the user's diff settings are.
PLAIN_DIFF = ("-U0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix")


@dataclass
class FilePatch:
    """Both lists are empty if the file is empty, or only its mode changes."""

    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)

    def includes(self, other: "FilePatch") -> bool:
        return set(other.removed) <= set(self.removed) and set(other.added) <= set(self.added)


class Patch:
    """The lines that a diff, or a series of diffs, removes from each file and adds to it.

    Where the lines are is left out, so a change is still recognised after a rebase has shifted it.
    """

    def __init__(self, text: str) -> None:
        #: By the `diff --git` line that names the file.
        self.files: dict[str, FilePatch] = {}
        file = FilePatch()
        in_hunk = False  # before the first hunk, `---` and `+++` name the file
        for line in text.split("\n"):
            if line.startswith("diff --git "):
                file = self.files.setdefault(line, FilePatch())
                in_hunk = False
            elif line.startswith("@@"):
                in_hunk = True
            elif in_hunk and line.startswith("-"):
                file.removed.append(line[1:])
            elif in_hunk and line.startswith("+"):
                file.added.append(line[1:])

    def includes(self, other: "Patch") -> bool:
        """Whether this patch makes every change that the other makes."""
        return all(
            name in self.files and self.files[name].includes(file) for name, file in other.files.items()
        )
