"""Chooses the sentences to parse in a very long message, which is usually a pasted log or file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from memhouse_extraction.local.sentences import Sentence

T = TypeVar("T")

MAX_FIRST_PERSON = 300
MAX_OTHERS = 100
MAX_ALIKE = 20  # more sentences than this that differ only in their numbers are a log

FIRST_PERSON = re.compile(r"(?<!\S)(?:I|i|[Mm]y|me|[Ww]e|[Oo]ur)[ '’]")
# Its antecedent may be in a sentence that is left out.
OPENS_WITH_PRONOUN = re.compile(r"(?:\w+,? )?(?:he|she|it|they|his|her|its|their)\b", re.IGNORECASE)
NUMBER_OR_ID = re.compile(r"\d[\w-]*")


def sentences_to_read(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """People write before and after what they paste, so the limits drop the middle."""
    personal: list[Sentence] = []
    by_template: dict[str, list[Sentence]] = defaultdict(list)
    for sentence in sentences:
        if FIRST_PERSON.search(sentence.text):
            personal.append(sentence)
        else:
            by_template[NUMBER_OR_ID.sub("0", sentence.text)].append(sentence)
    others = [each for alike in by_template.values() if len(alike) <= MAX_ALIKE for each in alike]
    others.sort(key=lambda sentence: sentence.start)
    kept = both_ends(personal, MAX_FIRST_PERSON) + both_ends(others, MAX_OTHERS)
    if len(kept) == len(sentences):
        return sentences
    kept.sort(key=lambda sentence: sentence.start)
    return [sentence for sentence in kept if not OPENS_WITH_PRONOUN.match(sentence.text)]


def both_ends(items: list[T], count: int) -> list[T]:
    if len(items) <= count:
        return items
    return items[: count // 2] + items[-count // 2 :]
