"""The main uses of the product, with all services in one process, and with each in its own."""

import pytest

from memhouse.wire.catalogue import BY_NAME
from memhouse_deploy import wiring
from tests.end_to_end.scenarios import SCENARIOS
from tests.support.telemetry import labels_of


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_scenario(cluster, scenario):
    await cluster.run(scenario)


async def test_the_scenarios_cause_every_internal_rpc(cluster):
    """If this fails for a new RPC, add a scenario that causes it."""
    for scenario in SCENARIOS:
        if scenario not in cluster.passed:  # it was deselected, or went to another pytest worker
            await cluster.run(scenario)

    internal = {name for name, method in BY_NAME.items() if not method.call.route}
    succeeded = {
        labels["method"]
        for scrape in await cluster.metrics()
        for labels in labels_of(scrape, "memhouse_rpcs_total")
        if labels["code"] == "ok"
    }
    assert internal - succeeded == set()
    assert {BY_NAME[name].owner for name in succeeded - internal} == {*wiring.CALLS["gateway"]}
