"""Runs the checker on a deployment, and makes the two API calls that it needs."""

from uuid import UUID

from tests.chaos import checker
from tests.support.client import Refused


async def violations(db, workload, settle):
    """Return each guarantee's violations. `settle` waits until no job is left."""
    accounts = {UUID(account.id): account.admin for account in workload.accounts}

    async def download(account_id, document_id):
        try:
            return await accounts[account_id].request("GET", f"documents/{document_id}/content")
        except Refused:
            return None

    async def rebuild():
        for admin in accounts.values():
            await admin.call("POST", "operations/rebuild")
        await settle()

    return await checker.check(db, workload.history, download, rebuild)
