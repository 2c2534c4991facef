"""Generated requests, valid and not, for every operation of the OpenAPI document."""

import re
import sys

from memhouse.wire.routes import ROUTES
from tests.support.commands import run

OF_THE_OPERATOR = "CreateAccount|CreateFirstPerson|ImportAccount"
ENDING = "UpdatePerson|DeletePerson|Erase"  # these can end the sign-in that the others need


async def fuzz(client, folder, choice, operations):
    """Return how many operations were tried."""
    ended = await run(
        *(sys.executable, "-m", "schemathesis.cli", "--no-color", "run"),
        *(f"{client.url}/api/openapi.json", f"--header=Authorization: Bearer {client.key}"),
        *(f"--{choice}-operation-id-regex=^({operations})$", "--checks=not_a_server_error"),
        *("--seed=1", "--max-examples=10", "--phases=fuzzing", "--generation-database=none"),
        *("--suppress-health-check=all", "--request-timeout=120"),
        cwd=folder,
    )
    assert ended.code == 0, ended.out + ended.err
    return int(re.search(r"Tested: (\d+)", ended.out)[1])


async def test_no_request_gets_a_5xx(site, team, tmp_path):
    await team.bees()
    await team.agent.add("The office opens at nine.")

    tested = await fuzz(team.ada, tmp_path, "exclude", f"{OF_THE_OPERATOR}|{ENDING}|SignOut")
    assert await team.ada.call("GET", "me")  # so none of them was merely turned away
    tested += await fuzz(site.operator, tmp_path, "include", OF_THE_OPERATOR)
    tested += await fuzz(team.bram, tmp_path, "include", "SignOut")
    tested += await fuzz(team.ada, tmp_path, "include", ENDING)

    assert tested == len(ROUTES) + 2  # and the two probes
