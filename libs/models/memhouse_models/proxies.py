"""Chooses a URL's proxy from HTTPS_PROXY, HTTP_PROXY and NO_PROXY.

aiohttp's `trust_env` would also send passwords from .netrc, and send loopback calls to the proxy.
"""

from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from yarl import URL

NEVER_PROXIED = ("localhost", "127.0.0.0/8", "::1", "0.0.0.0")


def proxy_for(url: str) -> str | None:
    """The proxy's URL, or None to connect directly."""
    parts, proxies = urlsplit(url), getproxies_environment()
    if not (proxy := proxies.get(parts.scheme)):
        return None
    host, port = parts.hostname or "", URL(url).port
    exempt = (*NEVER_PROXIED, *proxies.get("no", "").lower().replace(",", " ").split())
    if any(_covers(_without_port(entry, port), host) for entry in exempt):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _without_port(entry: str, port: int | None) -> str:
    is_bare_ipv6 = entry.count(":") > 1 and not entry.startswith("[")
    return entry if is_bare_ipv6 else entry.removesuffix(f":{port}")


def _covers(entry: str, host: str) -> bool:
    """An entry is `*`, an address, a CIDR range, or a domain with its subdomains."""
    try:
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        return entry == "*" or f".{host}".endswith(f".{entry.lstrip('*.')}")
