"""Reads LoCoMo (Maharana et al., ACL 2024): conversations, and questions with their evidence."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import chats
from tests.support.client import turn as ingest_request

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
TUNING_CONVERSATIONS = 3  # the first of the file


@dataclass(frozen=True)
class Turn:
    id: str
    session: str
    speaker: str
    at: datetime
    text: str


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: frozenset[str]


@dataclass(frozen=True)
class Conversation:
    first_speaker: str
    turns: list[Turn]
    questions: list[Question]


def read(path: Path) -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(path.read_bytes())]


def _conversation(sample: dict) -> Conversation:
    said = sample["conversation"]
    turns = [
        Turn(
            turn["dia_id"],
            session,
            turn["speaker"],
            datetime.strptime(said[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(
                tzinfo=UTC
            ),
            turn["text"],
        )
        for session, spoken in said.items()
        if isinstance(spoken, list)
        for turn in spoken
    ]
    # A few entries name several turns in one string, or a turn that does not exist.
    known = {turn.id for turn in turns}
    questions = [
        Question(qa["question"], CATEGORIES[qa["category"]], frozenset(evidence))
        for qa in sample["qa"]
        if qa["category"] in CATEGORIES
        and (evidence := known.intersection(re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))))
    ]
    return Conversation(said["speaker_a"], turns, questions)


def as_chat(conversation: Conversation, number: int) -> chats.Chat:
    """A name may recur in another conversation, as another person."""
    turns = {
        said.id: ingest_request(
            said.text,
            f"{said.speaker.lower()}{number}",
            peer_name=said.speaker,
            scope_path=f"/c{number}",
            session_id=said.session,
            group=True,
            occurred_at=said.at.isoformat(),
        )
        for said in conversation.turns
    }
    questions = [chats.Question(q.text, q.category, {*q.evidence}) for q in conversation.questions]
    reader, is_tuning = (
        f"{conversation.first_speaker.lower()}{number}",
        number < TUNING_CONVERSATIONS,
    )
    return chats.Chat("LoCoMo", is_tuning, reader, f"/c{number}", turns, questions)
