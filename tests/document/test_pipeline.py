"""A version's run goes one way: from the parse lane to the ingest lane, and on to its commit."""

from datetime import timedelta
from uuid import UUID

import pytest

from memhouse_jobs.kinds import Lane
from memhouse_rpc.channels import Channels
from memhouse_rpc.tokens import TokenSigner
from memhouse_workers.runner import JobRunner
from tests.support.client import statements
from tests.support.deployment import SIGNING_KEY
from tests.support.waiting import eventually

ROUNDUP = "The roundup ships Thursday."
AWAITS_EXTRACTION = """
    ledger.runs r JOIN ledger.outbox o ON run_id = id
    WHERE kind = 'document' AND r.lane = 'ingest' AND o.lane = 'ingest' AND o.state = 'released'
"""


@pytest.fixture(autouse=True)
def script(model):
    model.claims(ROUNDUP, ROUNDUP)


@pytest.fixture
async def parsed(site, idle_account):
    """An upload that is parsed, on a deployment that does not work the ingest lane."""
    upload = await idle_account.upload(ROUNDUP, "a.txt")
    await eventually(lambda: site.count(AWAITS_EXTRACTION))
    return upload


async def test_a_section_takes_three_calls_between_services(account, monkeypatch):
    calls, call = [], Channels.call

    def recording(self, request, *arguments, **options):
        calls.append(type(request).__name__.removesuffix("Request"))
        return call(self, request, *arguments, **options)

    monkeypatch.setattr(Channels, "call", recording)

    status = await account.add(ROUNDUP, "a.txt")

    assert (statements(status["knowledge"]), status["attempt_count"]) == ([ROUNDUP], 1)
    internal = [name for name in calls if not name.endswith("Document")]
    assert internal == ["AcceptVersion", "IndexVersion", "CommitVersion"]


async def test_parsing_takes_no_slot_of_the_ingest_lane(site, idle_account, parsed):
    status = await idle_account.document(parsed, wait=0)

    assert await site.count("document.parses") == 1
    assert (status["status"], status["attempt_count"]) == ("pending", 0)


async def test_a_job_delivered_again_on_the_parse_lane_claims_nothing(site, idle_account, parsed):
    runner = JobRunner(site.store("document"), TokenSigner(SIGNING_KEY), timedelta(minutes=5))
    account_id, run_ids = UUID(idle_account.id), [UUID(parsed["version_id"])]

    assert await runner.claim(account_id, Lane.PARSE, run_ids) == []
    assert len(await runner.claim(account_id, Lane.INGEST, run_ids)) == 1


async def test_a_version_that_reaches_extraction_without_chunks_is_parsed_again(
    site, idle_account, parsed
):
    await site.pool.execute("TRUNCATE document.chunks, document.parses")

    await site.start()

    status = await idle_account.document(parsed)
    assert (status["status"], statements(status["knowledge"])) == ("completed", [ROUNDUP])
