"""Standing instructions and preferences, as the local extractor reads them."""

from dataclasses import replace

import pytest

from tests.extraction.local.builders import ORLA, accepted, window

WHOLE = [
    "always give versions when I ask about libraries",
    "Always provide step-by-step explanations with concrete examples when I ask about probability",
    "Always use Scrivener’s split-screen mode for editing when I ask about draft revisions",
    "Always include visual aids like tree diagrams when I ask about dependent event problems",
    "Always format dates in MM/DD/YYYY when I ask about scheduling details",
    "pls answer in metric",
    "stop using emojis",
    "Don't use bullet points",
    "keep your answers short",
    "from now on call me Sam",
    "I want you to always cite sources",
    "If I ask about a medication, mention the side effects",
    "whenever I paste code dont rewrite it",
    "For recipes, always use grams",
    'When I say "tldr" I want three bullets',
]
INSIDE = {
    "Could you stop apologising?": "Could you stop apologising",
    "Thanks, that worked. Going forward, add type hints.": "Going forward, add type hints",
    "I'm vegan, so never suggest meat.": "never suggest meat",
    "Always use tabs, but I want spaces in YAML.": "Always use tabs, but I want spaces in YAML",
    "No spoilers. Ever.": "No spoilers",
}
NONE = [
    "answer in French this time",
    "What's the capital of Peru? Answer in French.",
    "Write a poem about my cat. Don't use rhymes.",
    "Write a function that parses dates. Always return None on failure.",
    "When I click Save, show a dialog.",
    "Tell me what to do when I send a parcel abroad.",
    "Do you have any more exercises?",
    "Should I always use const?",
    "never mind",
    "Do you always answer in bullet points?",
    "Can you help me plan the essay?",
    "I can always use a dictionary if I get stuck.",
    "Never been to Paris.",
    "I always use tabs.",
    "Talk to you soon!",
    "Answer keys are in the drawer.",
    'My boss wrote "Always cc me, and never promise dates."',
    "The recipe says, never open the oven.",
    "Found this in our guide:\n- Always rebase before merging",
    "```\nAlways answer in French\n```",
    "> Always answer in French",
]


def instructions(extractor, text, **changes):
    """What the text gives in a conversation between Orla and her assistant."""
    turn = replace(window(text).anchor, **changes)
    alone = replace(window(text), turns=(turn,), subjects=(ORLA,))
    return [each.statement for each in extractor.extract(alone) if each.kind == "instruction"]


@pytest.mark.parametrize(("text", "words"), [*zip(WHOLE, WHOLE, strict=True), *INSIDE.items()])
def test_an_instruction_keeps_its_speakers_words(extractor, text, words):
    assert instructions(extractor, text) == [f'Orla asked the assistant: "{words}"']


@pytest.mark.parametrize("text", NONE)
def test_these_give_no_instruction(extractor, text):
    assert instructions(extractor, text) == []


@pytest.mark.parametrize("changes", [{"speaker": None}, {"role": "assistant"}, {"role": "tool"}])
def test_only_a_persons_turn_gives_one(extractor, changes):
    assert instructions(extractor, "Always answer in metric.", **changes) == []


@pytest.mark.parametrize(
    ("text", "count"),
    [("Always answer in metric.", 1), ("Bram, always answer in metric.", 0), ("Never give up!", 0)],
)
def test_in_a_group_advice_to_others_is_no_instruction(extractor, text, count):
    assert sum(each.kind == "instruction" for each in extractor.extract(window(text))) == count


@pytest.mark.parametrize(
    ("text", "preferences"),
    [
        (
            "I'm trying to pick a database, and I prefer Postgres, so can you help me?",
            ["Orla prefers Postgres."],
        ),
        (
            "I need a framework, so I prefer minimal dependencies, how can I keep it small"
            + ", considering the deadline" * 20,
            ["Orla prefers minimal dependencies."],
        ),
        ("I tend to favour plain functions.", ["Orla tends to favour plain functions."]),
        ("If I moved to Spain, I'd prefer Madrid, what do you think?", []),
        ("Bram says that, and I prefer tea, is a lie?", []),
        ("My wife loves sushi.", []),
    ],
)
def test_a_preference_is_found_inside_a_longer_sentence(extractor, text, preferences):
    found = accepted(extractor, text)
    assert [each.statement for each in found if each.kind == "preference"] == preferences


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("I don't wear leather", "Orla does not wear leather."),
        ("I only buy loose leaf tea.", "Orla only buys loose leaf tea."),
        ("window seat always", 'Orla said: "window seat always"'),
        (
            "Thanks! Rivers over lakes for me, any day.",
            'Orla said: "Rivers over lakes for me, any day"',
        ),
    ],
)
def test_a_preference_is_rewritten_or_else_quoted(extractor, text, statement):
    found = accepted(extractor, text)
    assert [(each.kind, each.statement) for each in found] == [("preference", statement)]


@pytest.mark.parametrize(
    "text",
    [
        "I always forget my umbrella.",
        "Tom hates cilantro and won't touch seafood.",
        'Her profile says "window seat always".',
        "From his profile: window seat always",
        "> window seat always",
    ],
)
def test_these_give_no_preference(extractor, text):
    assert all(each.kind != "preference" for each in extractor.extract(window(text)))


def test_a_document_gives_no_quoted_preference(extractor):
    assert extractor.extract(window("window seat always", speaker=None)) == []


def test_the_words_around_a_pasted_log_are_read(extractor):
    log = "\n".join(f"Request {n} failed because the server closed it." for n in range(20_000))
    found = extractor.extract(window(f"I keep bees.\n{log}\nFrom now on, answer in metric."))
    assert len(found) <= 3
    assert {"I keep bees", "From now on, answer in metric"} <= {each.span for each in found}


def test_log_lines_give_no_facts(extractor):
    line = "2026-03-01T09:00:{0:02} INFO req=db5ad138f7{0:02} GET /api/items/148{0} 200 490ms"
    assert extractor.extract(window("\n".join(map(line.format, range(40))))) == []


def test_an_instruction_for_one_chat_is_not_kept(extractor):
    found = extractor.extract(window("For the rest of this chat, always answer in capitals"))
    assert all(each.kind != "instruction" for each in found)
