"""Picks the sessions of one source, as results of different code never add up.

If any session ran the checkout's code, those that did are judged and the others are left out. If none did,
those of the newest source are judged. They can be green only if there is no other source among the results,
and no checkout that is known to differ.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from shardctl.checkout.source import Answer
from shardctl.errors import count, some
from shardctl.results.criteria import CheckoutFacts
from shardctl.results.ledger import Ledger
from shardctl.results.session import Environment, Origin, Session


class OneSource(NamedTuple):
    """The sessions to judge, and what there is to say about the choice."""

    ledger: Ledger
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()
    #: They are not results of the checkout, so all of them must be made again.
    is_stale: bool = False


def of_one_source(ledger: Ledger, checkout: CheckoutFacts) -> OneSource:
    if not ledger.sessions:
        return OneSource(ledger)
    own = ledger.where(lambda session: checkout.was_run_by(session) is Answer.YES)
    if not own.sessions:
        return _of_newest_source(ledger, checkout)
    chosen = set(own.sessions)
    others = [session for session in ledger.sessions if session not in chosen]
    notes = []
    if others:
        notes.append(f"left out {count(len(others), 'result file')} of other code: {_sources(others)}")
    if checkout.written:
        notes.append(f"changed while tests ran, and so taken for their output: {some(checkout.written)}")
    return OneSource(own, _problems_of_others(others, own.by_environment(), checkout), notes)


def _of_newest_source(ledger: Ledger, checkout: CheckoutFacts) -> OneSource:
    source = ledger.sessions[-1].header.source
    newest = ledger.where(lambda session: session.header.source.id == source.id)
    if any(checkout.was_run_by(session) is Answer.NO for session in ledger.sessions):
        problem = f"the results are of {_sources(ledger.sessions)}, but this checkout is {checkout.source}"
        if checkout.edited:
            problem += f", with changes to {some(checkout.edited)}"
        problem += ". Run the tests again, or list files that make no difference under source.exclude"
        return OneSource(newest, [problem], is_stale=True)
    if len(newest.sessions) < len(ledger.sessions):
        problem = f"the results are of different code: {_sources(ledger.sessions)}. Verify in a checkout"
        return OneSource(newest, [problem], is_stale=True)
    if source.id:
        return OneSource(ledger, notes=[f"the results are of {source}; no checkout here confirms that"])
    return OneSource(ledger)


def _problems_of_others(
    others: Sequence[Session], current: Collection[Environment], checkout: CheckoutFacts
) -> list[str]:
    """Results of other code count for nothing, but they do tell which environments there are."""
    problems = []
    for session in others:
        source = session.header.source
        if source.id and checkout.was_run_by(session) is Answer.UNKNOWN:
            problems.append(f"{session.file} is of {source}, which cannot be compared with {checkout.source}")
        elif not _environment_is_among(session, current):
            run = _described(session.header.environment)
            problems.append(f"{run} has results only for {source}, and none for this checkout")
    return list(dict.fromkeys(problems))


def _environment_is_among(session: Session, environments: Collection[Environment]) -> bool:
    own = session.header.environment
    if session.origin is Origin.FORMAT_1:  # it tells only its stage
        return any(own.stage == other.stage for other in environments)
    return own in environments


def _described(environment: Environment) -> str:
    if facts := ", ".join(environment.facts()):
        return f"{environment.run_name} ({facts})"
    return environment.run_name


def _sources(sessions: Sequence[Session]) -> str:
    by_id = {session.header.source.id: str(session.header.source) for session in sessions}
    return some(by_id.values())
