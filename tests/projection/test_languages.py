"""Search in any script, and on ids, codes and punctuation."""

from itertools import filterfalse

import pytest

from memhouse_projection.indexing.recall_documents import OPENING_CHARS
from memhouse_projection.language.folding import folded
from memhouse_projection.language.languages import is_latin
from memhouse_projection.language.names import aliases_in, names_in, speaker_aliases_in
from memhouse_projection.language.terms import terms_of
from memhouse_projection.search.query_words import MAX_QUERY_WORDS, words_in
from memhouse_store.combining_marks import LONGEST_RUN
from tests.support.client import turn

FINDS = {
    "She runs every morning.": ["running"],
    "We met at the CAFÉ.": ["cafe", "café", "cafe\u0301"],
    "Die Straße ist für die Kinder gesperrt.": ["strasse", "Wo ist das Kind?"],
    "Mis hermanas viven en una granja.": ["¿Dónde vive mi hermana?"],
    "Nous avons acheté des chevaux.": ["cheval"],
    "Mieszkam w Łodzi.": ["lodzi"],
    "Kırmızı bir ev aldım.": ["kirmizi", "KIRMIZI"],
    "København er smuk.": ["kobenhavn"],
    "Я живу в Москве.": ["МОСКВА"],
    "Μένω στην Αθήνα.": ["αθηνα"],
    "أسكن في القاهرة": ["القاهرة"],
    "אני גר בעיר חֵיפָה": ["חיפה"],
    "मैं दिल्ली में रहता हूँ": ["दिल्ली"],
    "私は東京に住んでいます。": ["東京", "どこに住んでいますか"],
    "コーヒーが好きです。": ["コーヒー", "ｺｰﾋｰ"],
    "我的猫叫小白。": ["猫", "我的猫叫什么名字？"],
    "저는 서울에 삽니다.": ["서울", "서울은 어디입니까"],
    "ฉันชอบกินมะม่วงมาก": ["มะม่วง"],
    "Invoice INV-2041 is overdue.": ["INV-2041", "inv2041", "inv 2041", "ＩＮＶ－２０４１"],
    "Invoice INV-2042 is paid.": ["INV-2042"],
    "The engine is written in C++.": ["C++"],
    "The tool is written in C#.": ["c#"],
    "Vitamin C helps.": ["vitamin C"],
    "Write to ops@example.org.": ["ops@example.org"],
    "We use v1.2.3 here.": ["v1.2.3"],
    "We tried v1.3.2 there.": ["v1.3.2"],
    "Never push with --force.": ["--force"],
    "See src/main.py for it.": ["src/main.py", "main.py"],
    "Trace 7f3e9a1c-22d0-4b6e-9c11-0d5a7e3b8f42 failed.": ["7f3e9a1c"],
    "Use ?? for a default.": ["??"],
    "Ask IT about it.": ["IT"],
    "Launch day 🚀": ["🚀"],
}


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("provider", ["openai", "local"])
async def test_each_query_finds_its_text_first(site, idle_account, provider, indexed):
    if provider == "local":
        await idle_account.admin.call("PUT", "models/embedder", provider="local")
    await idle_account.batch([turn(text, session_id=text) for text in FINDS])
    if indexed:
        await site.start(["projection"])
        await site.settle("projection")

    found = {q: (await idle_account.found(q))[:1] for each in FINDS.values() for q in each}

    assert found == {query: [text] for text, queries in FINDS.items() for query in queries}


@pytest.mark.parametrize(
    "unit", ["a-", "A ", "Ab, known as ", "語", "\u0301\u0316", "( ", "1.", "+"]
)
def test_the_longest_message_is_read_whatever_it_repeats(unit):
    text = unit * (OPENING_CHARS * 50 // len(unit))
    names = names_in(text)

    assert all(len(term) < 100 for term in terms_of(text)[0])
    assert all(len(name) <= 100 for pair in aliases_in(text, names) for name in pair)
    assert speaker_aliases_in(text, names) == []
    assert len(words_in(text[:8192])) <= MAX_QUERY_WORDS


@pytest.mark.parametrize("marks", ["\u20d0\u20d2", "\uff9e\u20d0", "\u20d0\u200d\u20d2"])
async def test_a_long_run_of_marks_is_cut_before_it_is_normalised(site, marks):
    text = f"Œ{marks * 200} Łódź"

    assert await site.value("SELECT projection.folded($1)", text) == folded(text)
    assert len(folded(text)) <= len("oe lodz") + LONGEST_RUN


async def test_the_local_embedder_matches_no_text_that_it_cannot_read(site, local_account):
    texts = ["Kırmızı bir ev aldım.", *filterfalse(is_latin, FINDS)]
    await local_account.batch([turn(text, session_id=text) for text in texts])
    await site.settle()

    assert await local_account.found("kirmizi") == ["Kırmızı bir ev aldım."]
