"""How a statement gets its support, how it keeps it, and where it is shown."""

from tests.support.dreams import context, known, pet
from tests.support.unchecked import forget_support

BEES, PARAPHRASE = "Orla keeps bees.", "Orla is a beekeeper."


async def test_every_read_shows_it(team):
    bees = await team.bees()
    await team.states("I keep bees.", PARAPHRASE)
    await team.site.settle()
    expected = {BEES: "verbatim", PARAPHRASE: "verified"}

    found = await team.agent.search("bees beekeeper")
    entries = [entry for card in (await context(team))["cards"] for entry in card["entries"]]

    assert {text: each["support"] for text, each in (await known(team)).items()} == expected
    assert {c["text"]: c["support"] for c in found} == expected | {"I keep bees.": None}
    assert {e["text"]: e["support"] for e in entries if e["type"] == "knowledge"} == expected
    assert (await team.agent.explain(bees, "orla"))["knowledge"]["support"] == "verbatim"


async def test_words_that_needed_the_verifier_only_for_their_context_are_verbatim(team):
    wish = "Always answer in metric"
    team.model.claims("I keep bees.", BEES)
    team.model.claims(wish, wish, kind="instruction")

    status = await team.agent.extract(f"My therapist said to tell you. I keep bees. {wish}.")

    assert [each["support"] for each in status["knowledge"]] == ["verbatim"] * 2
    assert len(team.model.payloads[-1]["claims"]) == 2


async def test_only_an_edit_of_the_wording_is_given(team):
    await team.rule("peer", "internal", gate_b="review")
    await team.rule("peer", "public", gate_b="review")

    relabelled = (await team.decide(await team.bees(), "edit", sensitivity="public"))["knowledge"]
    reworded = (await team.decide(relabelled["id"], "edit", statement=PARAPHRASE))["knowledge"]

    assert (relabelled["support"], reworded["support"]) == ("verbatim", "given")


async def test_a_repeat_upgrades_an_unchecked_statement_and_then_its_aggregate(team):
    await pet(team, "Pip")
    await pet(team, "Moss")
    await forget_support(team.site)
    await team.dream()

    async def supports():
        return [each["support"] for each in (await known(team)).values()]

    await pet(team, "Pip")
    assert await supports() == ["verbatim", "unchecked", "unchecked"]
    await pet(team, "Moss")
    assert await supports() == ["verbatim"] * 3
