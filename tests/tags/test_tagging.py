"""Tags and metadata on their way in: their limits, their types, retries and repeated uploads."""

import hashlib
import json

import pytest

from memhouse.errors import InvalidArgument
from memhouse.ingest.v1.ingest_pb2 import IngestRequest
from memhouse.wire import field_limits
from memhouse.wire.json_codec import request_of, to_json
from tests.support.client import refusal, turn

SECRET = "heron"
VALUES = {"id": 2**63 - 1, "count": 7, "share": 0.5, "whole": 2.0, "done": False, "zip": "007"}


@pytest.mark.parametrize(
    ("fields", "field", "error"),
    [
        ({"tags": SECRET}, "tags", "must be a list"),
        ({"tags": [SECRET, 7]}, "tags[1]", "must be a string"),
        ({"tags": [SECRET, " "]}, "tags[1]", "is blank"),
        ({"tags": [SECRET] * 33}, "tags", "at most 32 items"),
        ({"tags": [SECRET * 60]}, "tags[0]", "at most 256 characters"),
        ({"tags": [SECRET * 50] * 17}, "tags", "at most 4 KiB"),
        ({"metadata": [SECRET]}, "metadata", "must be a JSON object"),
        ({"metadata": {SECRET: {"a": 1}}}, "metadata", "must be a string, a number"),
        ({"metadata": {SECRET: [1]}}, "metadata", "must be a string, a number"),
        ({"metadata": {SECRET: None}}, "metadata", "must be a string, a number"),
        ({"metadata": {SECRET: float("nan")}}, "metadata", "must be a string, a number"),
        ({"metadata": {SECRET: 2**63}}, "metadata", "at most 64 bits"),
        ({"metadata": {"": SECRET}}, "metadata", "is blank"),
        ({"metadata": {f"{SECRET}{n}": n for n in range(33)}}, "metadata", "at most 32 items"),
        ({"metadata": {SECRET: "é" * 2046}}, "metadata", "at most 4 KiB"),
    ],
)
def test_a_bad_value_is_refused_without_being_quoted(fields, field, error):
    with pytest.raises(InvalidArgument, match=error) as refused:
        request_of(IngestRequest, turn("Hello", **fields))

    assert refused.value.field == field
    assert SECRET not in str(refused.value)


def test_a_grpc_value_must_be_set():
    request = request_of(IngestRequest, turn("Hello"))
    request.metadata.get_or_create(SECRET)

    with pytest.raises(InvalidArgument, match="must be a string, a number"):
        field_limits.enforce(request)


def test_what_postgresql_cannot_store_is_replaced():
    sent = turn("Hello", tags=["a\0", "b\ud800"], metadata={"k\0": "v\0", "\ud800": 1})

    stored = to_json(request_of(IngestRequest, sent))

    assert stored["tags"] == ["a\ufffd", "b\ufffd"]
    assert stored["metadata"] == {"k\ufffd": "v\ufffd", "\ufffd": 1}


@pytest.mark.both_transports
async def test_they_come_back_as_they_were_sent(idle_account):
    tagged = turn("Hello", tags=["b", "a", "b", "蜂"], metadata=VALUES | {"huge": 1e30})
    first, second = await idle_account.batch([tagged, turn("Again")])

    status, plain = await idle_account.status(first), await idle_account.status(second)

    assert status["tags"] == ["b", "a", "蜂"]
    assert json.dumps(status["metadata"]) == json.dumps(VALUES | {"huge": 1e30}, sort_keys=True)
    assert (plain["tags"], plain["metadata"]) == ([], {})
    refused = await refusal(idle_account.batch([tagged, turn("Again", tags=[""])]))
    assert refused.field == "messages[1].tags[0]"


async def test_a_retry_must_have_the_same_ones(site, idle_account):
    sent = {"request_id": "r1", "tags": ["a", "b"], "metadata": {"n": 1, "m": 2}}
    first = await idle_account.say("Hello", **sent)

    reordered = sent | {"tags": ["b", "a"], "metadata": {"m": 2, "n": 1}}
    assert await idle_account.say("Hello", **reordered) == first
    for change in ({"tags": ["a"]}, {"metadata": {"n": "1", "m": 2}}, {"tags": [], "metadata": {}}):
        assert (await refusal(idle_account.say("Hello", **sent | change))).status == 409

    plain = await idle_account.say("Hello", request_id="r2", session_id="s", tags=[], metadata={})
    body = json.dumps(["/team", "s", "orla", "Orla", "user", None]) + "Hello"
    stored = await site.value("SELECT request_hash FROM ingest.messages WHERE id = $1", plain)
    assert stored == hashlib.sha256(body.encode()).digest()


@pytest.mark.both_transports
async def test_the_same_bytes_with_other_tags_are_tagged_anew_and_not_read_again(account, model):
    text = "The office opens at nine."
    model.claims(text, text)
    first = await account.add(text, tags="draft", metadata=json.dumps({"Owner": "HR", "n": 1}))
    assert (first["tags"], first["metadata"]) == (["draft"], {"Owner": "HR", "n": 1})
    calls = len(model.chats)

    again = await account.upload(text, tags='["final", "hr"]')

    assert (again["status"], again["version_id"]) == ("accepted", first["version_id"])
    document = await account.document(again)
    for each in (document, *document["knowledge"], *await account.documents()):
        assert (each["tags"], each["metadata"]) == (["final", "hr"], {})
    assert len(model.chats) == calls
    assert (await account.upload(text, tags='["final", "hr"]'))["status"] == "unchanged"
    (chain,) = (await account.admin.call("POST", "audit/verify"))["chains"]
    assert chain["broken_entry"] is None

    newer = await account.add(f"{text} It closes at six.", tags="v2")
    assert [fact["tags"] for fact in newer["knowledge"]] == [["v2"]]


async def test_the_fields_of_an_upload_count_together(idle_account):
    fields = {f"metadata.key{n}": "1" for n in range(33)}

    assert (await refusal(idle_account.upload("Hello", **fields))).field == "metadata"
