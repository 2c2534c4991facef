"""What every system is sent: LoCoMo's turns, each opened by one sentence that states a new fact.

A mock cannot read a turn, and memhouse stores no fact that its turn does not support.
"""

import random
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

from benchmarks import locomo

THINGS = "barrel basket bicycle cabinet canoe clock easel kettle ladder lantern mirror saddle"
LOOKS = "amber bamboo bronze copper crimson marble oaken purple silver velvet wicker yellow"


@dataclass(frozen=True)
class Said:
    conversation: str
    session: str
    speaker: str
    at: datetime
    text: str
    thing: str  # its fact is that the speaker owns this


@dataclass(frozen=True)
class Asked:
    conversation: str
    reader: str
    text: str


class Script:
    def __init__(self, path):
        conversations = dict(enumerate(locomo.read(path)))
        # The conversations go on side by side.
        abreast = zip_longest(*(each.turns for each in conversations.values()))
        self._turns = [(at, turn) for row in abreast for at, turn in enumerate(row) if turn]
        questions = [
            Asked(f"c{at}", each.first_speaker, question.text)
            for at, each in conversations.items()
            for question in each.questions
        ]
        self.questions = random.Random(1).sample(questions, min(len(questions), 200))
        self.said = 0

    def __iter__(self):
        return self

    def __next__(self):
        """After the last turn, the conversations are held again in new sessions."""
        again, place = divmod(self.said, len(self._turns))
        (at, turn), dice = self._turns[place], random.Random(self.said)
        self.said += 1
        thing = (
            f"the {dice.choice(LOOKS.split())} {dice.choice(THINGS.split())} {10**5 + self.said}"
        )
        text = f"I own {thing}. {turn.text}"
        return Said(f"c{at}", f"{turn.session}-{again}", turn.speaker, turn.at, text, thing)
