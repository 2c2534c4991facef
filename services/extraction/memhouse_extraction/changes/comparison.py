"""Compares the proposals of one speaker's messages with each other and with earlier words."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress

from memhouse_extraction.changes import by_score, rules
from memhouse_extraction.changes.memory import Memory
from memhouse_extraction.changes.proposals import as_own, is_said_in, with_cue
from memhouse_extraction.changes.scorer.model import ChangeModel
from memhouse_extraction.llm.change_finder import ChangeFinder, confirmed
from memhouse_extraction.llm.claims import forgetting_claim
from memhouse_extraction.llm.verifier import Verifier
from memhouse_extraction.own_statement import Forgetting, OwnStatement, Replacement
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.window import Window

MAX_INLINE_STATEMENTS = 100  # up to this, comparing costs less than handing over to a thread
MAX_UNSEEN = 200  # statements that a model is asked about after a race

GetFinder = Callable[[], Awaitable[ChangeFinder]]  # most messages need none, so it is made late


@dataclass
class Extracted:
    """A message, what was extracted from it, and how far that has been compared."""

    window: Window
    result: ExtractionResult
    compared_through: datetime | None = None  # see `Memory.through`
    forgettings_by_rule: list[Forgetting] = field(default_factory=list)  # yet to be confirmed

    def __post_init__(self) -> None:
        """A request to forget gives no fact, and each other proposal gets its cue."""
        result, window = self.result, self.window
        result.forget_requests += rules.forget_requests(window)
        if result.forget_requests:  # a quotation could keep what is to be forgotten
            result.leads = []
        result.proposals = [
            with_cue(proposal, window, (lead.span for lead in result.leads))
            for proposal in result.proposals
            if not any(is_said_in(proposal, span, window) for span in result.forget_requests)
        ]

    @property
    def statements(self) -> list[OwnStatement]:
        return list(filter(None, (as_own(each, self.window) for each in self.result.proposals)))

    def find_forgettings(self, memory: Memory) -> None:
        """Note the earlier statements that its requests clearly mean, by the rules."""
        anchor, result = self.window.anchor, self.result
        earlier = [each for each in memory.statements if each.order < (anchor.at, anchor.id)]
        for span in rules.forget_requests(self.window):
            targets = rules.forget_targets(anchor.text[slice(*span)], earlier, self.window)
            settled = {each.statement.id for each in result.forgettings}
            self.forgettings_by_rule += [
                Forgetting(t, span) for t in targets if t.id not in settled
            ]

    async def confirm_forgettings(self, get_finder: GetFinder | None) -> None:
        """If there is a verifier, it decides: "forget my salary" may only set it aside."""
        asked, self.forgettings_by_rule = self.forgettings_by_rule, []
        verifier = (await get_finder()).verifier if asked and get_finder else None
        if verifier and verifier.has_model:
            claims = [forgetting_claim(each, self.window) for each in asked]
            asked = list(compress(asked, await verifier.judge(claims)))
        self.result.forgettings += asked

    def find_corrections(self, memory: Memory) -> None:
        """Add the statements that a bare correction gives. A model would have written them."""
        anchor = self.window.anchor
        earlier = [
            s for s in memory.statements if s.is_current and s.order < (anchor.at, anchor.id)
        ]
        for proposal, mistaken in rules.corrected(self.window, earlier):
            if own := as_own(proposal, self.window):
                self.result.proposals.append(proposal)
                self.result.replacements.append(Replacement(mistaken, own))


def possible_pairs(
    new: Sequence[OwnStatement], others: Sequence[OwnStatement]
) -> Iterator[Replacement]:
    """Each pair with a new statement in which the later has a cue, and the earlier still held."""
    for number, statement in enumerate(new):
        for other in (*new[:number], *others):
            if not (statement.cue or other.cue):
                continue
            earlier, later = pair = Replacement.between(other, statement)
            is_apart = earlier.order != later.order and earlier.text != later.text
            if later.cue and earlier.held_at(later.said_at) and is_apart and later.was_placed:
                yield pair


async def replacements_by_rule(
    new: Sequence[OwnStatement], others: Sequence[OwnStatement]
) -> list[Replacement]:
    def find() -> list[Replacement]:
        return rules.replacements_among(possible_pairs(new, others))

    is_small = len(new) + len(others) <= MAX_INLINE_STATEMENTS
    return find() if is_small else await asyncio.to_thread(find)


def _may_be_scored(messages: Sequence[Extracted], memory: Memory) -> bool:
    """Whether one has a lead, or arrives after a later statement that may replace something."""
    first = min(each.window.anchor.at for each in messages)
    is_late = any(each.cue and each.said_at >= first for each in memory.statements)
    return is_late or any(each.result.leads for each in messages)


def _with_scorer(
    by_rule: list[Replacement], messages: Sequence[Extracted], memory: Memory, scorer: ChangeModel
) -> list[Replacement]:
    """The rules' matches that the scorer lets stand, and its own."""
    found = _without_flagged(by_rule)
    for each in messages:
        found = by_score.unless_vetoed(found, each.window, each.result, scorer)
    for each in sorted(messages, key=lambda each: (each.window.anchor.at, each.window.anchor.id)):
        settled = [*found, *(pair for other in messages for pair in other.result.replacements)]
        siblings = [s for other in messages if other is not each for s in other.statements]
        others = [*siblings, *memory.statements]
        if not any(pair.later.message_id == each.window.anchor.id for pair in settled):
            found += by_score.of_earlier(each.window, each.result, others, scorer)
        gone = {pair.earlier.text for pair in settled}
        current = [statement for statement in each.statements if statement.text not in gone]
        found += by_score.by_later(current, memory.statements, scorer)
    return found


def _without_flagged(by_rule: Sequence[Replacement]) -> list[Replacement]:
    """The rules' matches that need nobody to confirm them."""
    return [pair for pair in by_rule if pair.later.cue != "flagged"]


async def confirm_by_rule(verifier: Verifier, pairs: Sequence[Replacement]) -> list[Replacement]:
    """Of what the rules found, what the verifier agrees with. It knows that Soho is in London."""
    return await confirmed(verifier, pairs) if verifier.has_model else _without_flagged(pairs)


async def compare(
    messages: Sequence[Extracted],
    memory: Memory,
    get_finder: GetFinder | None,
    scorer: ChangeModel | None = None,
) -> None:
    """Add to the results every replacement that involves one of their proposals.

    The rules read all of the memory. The model is asked only about what it has not been able to
    see: the other messages, and what was stored since they were last compared.
    """
    new = [statement for message in messages for statement in message.statements]
    settled = {pair.texts for message in messages for pair in message.result.replacements}
    found = [
        p for p in await replacements_by_rule(new, memory.statements) if p.texts not in settled
    ]
    if scorer and (found or _may_be_scored(messages, memory)):
        found = await asyncio.to_thread(_with_scorer, found, messages, memory, scorer)
    if get_finder:
        verdicts = {k: v for each in messages for k, v in each.result.early_verdicts.items()}
        unjudged = [pair for pair in found if pair.texts not in verdicts]
        found = [pair for pair in found if verdicts.get(pair.texts)]
        if unjudged:
            found += await confirm_by_rule((await get_finder()).verifier, unjudged)
        seen = messages[0].compared_through
        unseen = [
            s for s in memory.statements if s.changed_at and (not seen or s.changed_at > seen)
        ]
        open_pairs = {*possible_pairs(new, unseen)} - {*found}
        involved = {s for pair in open_pairs for s in pair if s.sensitivity != "restricted"}
        if len(involved) > 1:
            others = [each for each in unseen if each in involved][:MAX_UNSEEN]
            found += await (await get_finder()).find(
                [each for each in new if each in involved], others
            )
    for message in messages:
        await message.confirm_forgettings(get_finder)
        message.compared_through = memory.through
        message.result.replacements += [
            pair
            for pair in found
            if any(not s.id and s.message_id == message.window.anchor.id for s in pair)
        ]
