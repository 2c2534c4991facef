"""The English and the multilingual local embedder, and choosing between them."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from memhouse_cli.commands.admin.language_warning import language_warning
from memhouse_deploy.model_config import model_config
from memhouse_deploy.settings import Settings
from memhouse_models import local_embedder
from memhouse_models.endpoints import ModelRole
from memhouse_models.vector_space import unit
from tests.support.client import refusal, turn

CHINESE = ["我在花园里养蜜蜂。", "我的火车每天早上七点出发。", "我对青霉素过敏。"]


def choose(account, model):
    return account.admin.call("PUT", "models/embedder", provider="local", model=model)


@pytest.mark.parametrize("name", local_embedder.MODELS)
async def test_the_end_of_a_long_passage_counts(name):
    model = local_embedder.MODELS[name]
    embedder = local_embedder.load(await local_embedder.download(model), model)
    opening = "今天的天气很好，我们去公园走了很长时间。" * 25
    endings = ("The bees make honey. " * 14, "The train was delayed. " * 13)

    bees, train, query = map(unit, embedder.embed([*(opening + e for e in endings), "beekeeping"]))

    assert query @ bees > query @ train + 0.02


async def test_the_english_vectors_are_those_of_the_published_graph(capfd):
    """Release 0.1.0 stored that graph's vectors, and the classifiers were fitted on them."""
    folder = await local_embedder.download()
    capfd.readouterr()
    ours = local_embedder.LocalEmbedder(folder)
    published = local_embedder.LocalEmbedder(
        folder, replace(local_embedder.ENGLISH, onnx_shape=None)
    )
    texts = ["", "bees", *CHINESE, *REPLIES, *REPLIES.values(), "The train was late. " * 50]

    for text, vector, expected in zip(
        texts, ours.embed(texts), published.embed(texts), strict=True
    ):
        assert unit(vector) @ unit(expected) > 0.99
        assert (vector == ours.embed([text])[0]).all(), "it depends on the other texts"
    assert not capfd.readouterr().err


async def test_switching_embeds_again_and_ends_the_warning(site, account):
    await local_embedder.download(local_embedder.MULTILINGUAL)
    await choose(account, "english")
    said = {"/team": CHINESE, "/hr": CHINESE, "/uk": ["I keep bees.", "I sail.", "I cook."]}
    await account.batch(
        [turn(text, scope_path=path, session_id=text) for path in said for text in said[path]]
    )
    await account.admin.call("PUT", "scopes/access", scope_path="/hr", private=True)
    await site.settle()
    indexes = await account.admin.call("GET", "operations/indexes")
    assert indexes["scopes_needing_multilingual"] == ["/team"]
    assert language_warning(indexes).endswith(local_embedder.MULTILINGUAL_REMEDY)

    await choose(account, "multilingual")
    await site.settle()

    assert (await account.found("¿Qué alergia tengo?"))[0] == CHINESE[2]
    assert language_warning(await account.admin.call("GET", "operations/indexes")) is None


async def test_an_unknown_local_model_is_refused(account):
    assert (await refusal(choose(account, "klingon"))).field == "model"


def test_one_setting_chooses_it_for_the_deployment():
    config = model_config(Settings(embedding_model="multilingual"))
    endpoint = config.defaults[ModelRole.EMBEDDER]
    assert (endpoint.provider, endpoint.model) == ("local", "multilingual")


REPLIES = {
    "How do I keep my sourdough starter alive?": """### Feeding Schedule
- **Flour and water**: You should feed it with equal weights of flour and water once a day.
- **Storage**: If you bake less often, you can keep the jar in the fridge, and feed it weekly.""",
    "What did you say about tyre pressure?": """### Before You Ride
- **Pump**: You should inflate both of the wheels to the value that is printed on the sidewall.
- **Brakes**: If the pads are worn, you can replace them at home, and it only takes an hour.""",
}


async def test_an_abridged_reply_is_found_from_half_of_its_tokens(monkeypatch):
    embedder = local_embedder.load(await local_embedder.download())
    queries = np.array([*map(unit, embedder.embed([*REPLIES]))])
    read = Mock(wraps=embedder._token_vectors)
    monkeypatch.setattr(embedder, "_token_vectors", read)

    whole = np.array([*map(unit, embedder.embed([*REPLIES.values()]))])
    abridged = np.array([unit(embedder.embed_abridged(each)) for each in REPLIES.values()])

    tokens = [len(call.args[0]) for call in read.call_args_list]
    assert sum(tokens[2:]) < sum(tokens[:2]) / 2
    assert (queries @ abridged.T).argmax(axis=1).tolist() == [0, 1]
    assert (whole * abridged).sum(axis=1).min() > 0.7


@pytest.mark.parametrize("text", ["It is not on Monday.", "*** " * 40, "x1y2z3q4 " * 5 + "é" * 700])
async def test_any_text_can_be_abridged(text):
    embedder = local_embedder.load(await local_embedder.download())

    assert unit(embedder.embed_abridged(text)) @ unit(embedder.embed([text])[0]) > 0.7
