"""Our NumPy runner of spaCy's model gives the results that spaCy itself gives."""

import json
import random
from pathlib import Path

import pytest
from spacy.lang.norm_exceptions import BASE_NORMS
from spacy.symbols import IDS

from memhouse_extraction.local.spacy_model.hashing import RESERVED_IDS
from memhouse_extraction.local.spacy_model.pipeline import Pipeline
from memhouse_models.downloads import spacy_model

ROOT = Path(__file__).parents[3]
SCRAPS = """( ) [ " ' ’ : ; - -- . ... , ! ? / $ % 5 10km U.S. e.g. don't cant I'm he 's a.m. :) :-(
    <3 o.O é 東京 😀 x X www.example.org http:// @ _ * ° C colour cos"""


@pytest.fixture(scope="module")
async def pipelines():
    import spacy

    folder = await spacy_model()
    unused = ["ner", "senter", "lemmatizer", "attribute_ruler"]
    return Pipeline(folder), spacy.load(folder, exclude=unused)


def sentences():
    """Chat, lines of documents, and words that spaCy treats specially."""
    lines = (ROOT / "benchmarks/sensitivity_cases/tuning.jsonl").read_text("utf-8").splitlines()
    chat = [json.loads(line)["text"] for line in lines]
    cases = (ROOT / "benchmarks/document_facts_cases").glob("*.txt")
    prose = [
        line for path in sorted(cases) for line in path.read_text("utf-8").splitlines() if line
    ]
    special = [f"I saw the {word} there" for word in [*BASE_NORMS, "agent", "number", "debacle"]]
    return [
        *chat[::3],
        *prose[::4],
        *special,
        "Which shelf did you say that she put it on?",
        "y" * 120,
    ]


def test_tags_and_arcs_are_spacys(pipelines):
    from spacy.tokens import Doc

    ours, theirs = pipelines
    docs = []
    for sentence in sentences():
        chunks = [ours.tokenizer.split(chunk) for chunk in sentence.split()]
        words = [token for tokens in chunks for token in tokens]
        spaces = [at == len(tokens) for tokens in chunks for at in range(1, len(tokens) + 1)]
        starts = [at == 0 for at in range(len(words))]
        docs.append(Doc(theirs.vocab, words=words, spaces=spaces, sent_starts=starts))

    for doc in theirs.pipe(docs):
        found = ours.annotate([t.text for t in doc], [bool(t.whitespace_) for t in doc])
        assert found == [(t.tag_, t.dep_, None if t.head == t else t.head.i) for t in doc], doc


def test_tokens_are_spacys(pipelines):
    ours, theirs = pipelines
    chosen = random.Random(1)
    glued = ["".join(chosen.choices(SCRAPS.split(), k=1 + n % 5)) for n in range(3000)]

    with theirs.memory_zone():  # in which its cache is off, so no chunk affects another
        for chunk in sorted({*glued, *" ".join(sentences()).split()}):
            assert ours.tokenizer.split(chunk) == [t.text for t in theirs.tokenizer(chunk)], chunk


def test_reserved_ids_are_spacys():
    """A feature is in lower case, or has at most three characters."""
    possible = {name for name in IDS if name.islower() or 0 < len(name) <= 3}
    assert {name: IDS[name] for name in possible} == RESERVED_IDS
