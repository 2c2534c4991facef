"""Which URLs an entry of MEMHOUSE_ALLOWED_HOSTS allows. Nothing is called."""

import pytest

from memhouse_admin.webhooks.urls import is_allowed
from memhouse_deploy import settings
from memhouse_deploy.failures import CommandFailed


@pytest.mark.parametrize(
    ("entry", "url", "expected"),
    [
        ("hooks.test", "https://hooks.test:8443/in", True),
        ("hooks.test:443", "https://hooks.test/in", True),
        ("hooks.test:443", "https://hooks.test:443/in", True),
        ("hooks.test:80", "http://hooks.test/in", True),
        ("Hooks.TEST", "https://hooks.test/in", True),
        ("Hooks.TEST:8443", "https://HOOKS.test:8443/in", True),
        ("my_service:8000", "http://my_service:8000", True),
        ("[::1]:8000", "http://[::1]:8000/in", True),
        ("[2001:DB8:0::1]", "http://[2001:db8::1]:8000/in", True),
        ("::1", "http://[::1]/in", True),
        ("Bücher.test", "https://xn--bcher-kva.test/", True),
        ("xn--bcher-kva.test:443", "https://bücher.test/", True),
        ("hooks.test:443", "http://hooks.test/in", False),
        ("hooks.test:443", "https://hooks.test:8443/in", False),
        ("hooks.test:443", "https://hooks.test:0/in", False),
        ("hooks.test:80", "https://hooks.test/in", False),
        ("hooks.test", "https://eu.hooks.test/in", False),
        ("hooks.test", "ftp://hooks.test/in", False),
        ("hooks.test", "https://user@hooks.test/in", False),
        ("[::1]:8000", "http://[::1:8000]/in", False),
    ],
)
def test_an_entry_allows_its_host_in_any_spelling_and_no_other(entry, url, expected):
    allowlist = settings.Settings(allowed_hosts=f"other.test, {entry}").allowlist

    assert is_allowed(url, allowlist) == expected


@pytest.mark.parametrize(
    "entry",
    ["https://hooks.test", "hooks.test/in", "*.test", "a.test b.test", "a.test:65536", ":1"],
)
def test_an_entry_that_could_never_match_is_refused_at_the_start(entry, monkeypatch):
    monkeypatch.setenv("MEMHOUSE_ALLOWED_HOSTS", entry)

    with pytest.raises(CommandFailed, match="MEMHOUSE_ALLOWED_HOSTS is not valid: it must be HOST"):
        settings.load()
