"""What a verdict is asked about, and which sessions may answer."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from shardctl.checkout.source import Answer, Source
from shardctl.errors import count, some
from shardctl.results.ledger import Ledger, Posting
from shardctl.results.session import Environment, Origin, Session

#: Some groups of each of some stages.
Groups = Mapping[str | None, Collection[int]]


class Planned(NamedTuple):
    """What a plan promises."""

    digest: str
    stage: str | None
    tests: Sequence[Sequence[str]]
    #: Zero if no duration was known.
    estimates: Sequence[float]
    #: Planned ids, by the id that a hook renames them to after the split.
    renamed: Mapping[str, str] = {}
    platforms: Sequence[str] = ()


class Question(NamedTuple):
    plans: Sequence[Planned] = ()
    #: The groups of each stage that were asked for. None asks for all that is known to have been emitted.
    groups: Groups | None = None
    #: The checkout's source, and whether another is the same code.
    source: Source = Source()
    is_source: Callable[[Source], Answer] = lambda source: Answer.UNKNOWN
    #: The checkout's files that differ from its commit, and the tracked ones that tests have changed.
    edited: Collection[str] = ()
    written: Collection[str] = ()
    #: Whether the waiver that excused a result is still there.
    is_waived: Callable[[Posting], Answer] = lambda posting: Answer.UNKNOWN

    def asks_for(self, session: Session) -> bool:
        if self.groups is None or session.origin is Origin.PLAIN_JUNIT:
            return True
        return session.header.group in self.groups.get(session.header.environment.stage, ())


class Choice(NamedTuple):
    """The sessions of one source."""

    ledger: Ledger
    problems: list[str]
    notes: list[str]
    #: They are not results of the checkout, so all of them must be made again.
    is_stale: bool = False


def _sources(sessions: Sequence[Session]) -> str:
    return some({session.header.source.id: str(session.header.source) for session in sessions}.values())


def _environment_is_covered(stale: Session, current: Collection[Environment]) -> bool:
    environment = stale.header.environment
    if stale.origin is Origin.FORMAT_1:
        return any(environment.stage == other.stage for other in current)
    return environment in current


def _beside_the_checkouts(ledger: Ledger, own: Ledger, question: Question) -> Choice:
    """Results of other code count for nothing, but they do tell which environments there are."""
    chosen = set(own.sessions)
    others = [session for session in ledger.sessions if session not in chosen]
    current = own.by_environment().keys()
    problems = []
    for session in others:
        source, environment = session.header.source, session.header.environment
        if source.id and question.is_source(source) is Answer.UNKNOWN:
            problems.append(f"{session.file} is of {source}, which cannot be compared with {question.source}")
        elif not _environment_is_covered(session, current):
            run = f"{environment.stage or 'the run'} ({', '.join(environment.facts())})".removesuffix(" ()")
            problems.append(f"{run} has results only for {source}, and none for this checkout")
    notes = []
    if others:
        notes.append(f"left out {count(len(others), 'result file')} of other code: {_sources(others)}")
    if question.written:
        notes.append(f"changed while tests ran, and so taken for their output: {some(question.written)}")
    return Choice(own, list(dict.fromkeys(problems)), notes)


def of_one_source(ledger: Ledger, question: Question) -> Choice:
    """Those of the checkout, if there is one to compare with. Different sources never add up."""
    if not ledger.sessions:
        return Choice(ledger, [], [])
    own = ledger.where(lambda session: question.is_source(session.header.source) is Answer.YES)
    if own.sessions:
        return _beside_the_checkouts(ledger, own, question)
    newest = ledger.sessions[-1].header.source
    shown = ledger.where(lambda session: session.header.source.id == newest.id)
    if any(question.is_source(session.header.source) is Answer.NO for session in ledger.sessions):
        edits = f", with changes to {some(question.edited)}" if question.edited else ""
        problem = (
            f"the results are of {_sources(ledger.sessions)}, but this checkout is {question.source}{edits}. "
            "Run the tests again, or list files that make no difference under source.exclude"
        )
        return Choice(shown, [problem], [], is_stale=True)
    if len(shown.sessions) < len(ledger.sessions):
        problem = f"the results are of different code: {_sources(ledger.sessions)}. Verify in a checkout"
        return Choice(shown, [problem], [], is_stale=True)
    return Choice(
        ledger, [], [f"the results are of {newest}; no checkout here confirms that"] if newest.id else []
    )
