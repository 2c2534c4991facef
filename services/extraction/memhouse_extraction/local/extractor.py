"""Turns an anchor's durable declarative sentences into candidates."""

import re
from pathlib import Path

from memhouse_extraction.candidate import Candidate
from memhouse_extraction.window import Window

SENTENCE = re.compile(r"[^.!?\n]{1,400}[.!?]?")
IRREGULAR = {"am": "is", "'m": "is", "have": "has", "'ve": "has", "do": "does", "go": "goes"}


class LocalExtractor:
    name = "spacy-en_core_web_sm"
    version = "1"

    def __init__(self, model_folder: Path) -> None:
        import spacy

        self._nlp = spacy.load(model_folder, exclude=["ner", "senter", "lemmatizer"])

    def extract(self, window: Window) -> list[Candidate]:
        speaker = window.anchor.speaker
        if speaker is None or speaker.is_agent or not speaker.name:
            return []
        found = []
        for match in SENTENCE.finditer(window.anchor.text):
            span = match[0].strip()
            if span.endswith("?") or not span.lower().startswith(("i ", "i'", "my ")):
                continue
            first, verb, *rest = self._nlp(span)
            if first.lower_ == "my":
                head = f"{speaker.name}'s {verb.text}"
            else:
                regular = verb.text + ("s" if verb.tag_ == "VBP" else "")
                head = f"{speaker.name} {IRREGULAR.get(verb.lower_, regular)}"
            tail = verb.whitespace_ + "".join(token.text_with_ws for token in rest)
            found.append(
                Candidate(
                    statement=(head + tail).rstrip(".!") + ".",
                    span=span,
                    source_ids=[window.anchor.alias],
                    subject=speaker.key,
                    kind="fact",
                    confidence="stated",
                    sensitivity="personal" if "allergic" in span else "internal",
                    target="peer",
                    relevant_from=None,
                    relevant_until=None,
                )
            )
        return found
