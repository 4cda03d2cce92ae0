"""How `waive` and `unwaive` print what they changed."""

from shardctl.cli import output
from shardctl.suite.grammar import format_entry
from shardctl.waivers.edit import Edit


def print_edit(edit: Edit, style: str, dry_run: bool, bot_line: str | None = None) -> None:
    output.note(*edit.notes)
    if dry_run:
        output.note("dry run: nothing was written.")
    elif not edit.removed and not edit.added:
        output.note("nothing to change.")
    if style == "json":
        output.print_json(_as_json(edit, bot_line))
        return
    lines = _as_diff(edit)
    if bot_line:
        lines.append(bot_line)
    output.print_lines(lines)


def _as_diff(edit: Edit) -> list[str]:
    lines = []
    for waiver in edit.removed:
        lines += [f"- {comment}" for comment in edit.comments_above.get(waiver, ())]
        lines.append(f"- {waiver.raw}")
    lines += [f"+ {format_entry(waiver)}" for waiver in edit.added]
    return lines


def _as_json(edit: Edit, bot_line: str | None) -> dict[str, object]:
    comments: list[str] = []
    for waiver in edit.removed:
        comments += edit.comments_above.get(waiver, ())
    return {
        "added": [format_entry(waiver) for waiver in edit.added],
        "removed": [waiver.raw for waiver in edit.removed],
        "comments": comments,
        "notes": edit.notes,
        "bot": bot_line,
    }
