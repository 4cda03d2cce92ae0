"""The bot's reply to a comment, in Markdown.

Whatever came from the comment goes through `code`, so that nobody can make the bot mention or link anything.
"""

from shardctl.errors import count
from shardctl.stages.bot import Decision
from shardctl.stages.bot_options import OPTIONS, PASSED_ON, BotCommand
from shardctl.text import code


def reply(decision: Decision) -> str:
    comment = decision.comment
    if comment.command is BotCommand.HELP:
        return help_table()
    if comment.command is BotCommand.RUN:
        return _run_reply(decision)
    if comment.options.comment:
        return f"Received `/bot {comment.command}`: {code(comment.options.comment)}"
    return f"Received `/bot {comment.command}`."


def help_table() -> str:
    lines = [
        "| comment | effect |",
        "|---|---|",
        "| `/bot run` | run the pre-merge stages with at most one GPU |",
    ]
    for command, options in OPTIONS.items():
        for name, option in options.items():
            lines.append(f"| `/bot {command} {option.usage(name)}` | {option.effect} |")
    lines.append(f"| `/bot kill`, `/bot reuse-pipeline` | {PASSED_ON} |")
    return "\n".join(lines)


def _run_reply(decision: Decision) -> str:
    stages = count(len(decision.shards), "stage")
    if decision.partial:
        paragraphs = [f"**Partial run** of {stages}. It does not count as this pull request's passing check."]
    else:
        paragraphs = [f"**Full run** of {stages}."]
    if decision.shards:
        paragraphs.append("\n".join(f"- {code(shard)}" for shard in decision.shards))
    if decision.notes:
        paragraphs.append("\n".join(f"> {code(note)}" for note in decision.notes))
    return "\n\n".join(paragraphs)
