"""The choice of tests and transports works, and the lists behind it name real files."""

import pytest

from memhouse_deploy.settings import Settings
from tests.support import suites


@pytest.mark.parametrize(
    "path",
    suites.BOTH_TRANSPORTS
    + suites.QUICK_WITH_SERVERS
    + suites.NEW_DATABASE
    + suites.REFRESH_WHEN_IDLE,
)
def test_a_listed_file_exists(path, pytestconfig):
    assert (pytestconfig.rootpath / path).exists(), "Update tests/support/suites.py."


@pytest.mark.both_transports
def test_a_marked_test_runs_with_each_transport(request, service_transport):
    if chosen := request.config.getoption("--transport"):
        assert service_transport == chosen
    else:
        assert request.node.callspec.params == {"service_transport": service_transport}
    assert Settings().direct_calls == (service_transport == "direct")


@pytest.mark.thorough(case=2)
@pytest.mark.parametrize("case", [1, 2])
def test_a_thorough_case_runs_only_on_request(case, pytestconfig):
    assert case == 1 or pytestconfig.getoption("--thorough")


def test_any_other_test_calls_directly_unless_told_otherwise(pytestconfig):
    assert Settings().direct_calls == (pytestconfig.getoption("--transport") != "grpc")
