"""The HTTP connections to S3, to AWS's token service and to a web connector's site."""

import os
from typing import Any
from urllib.parse import unquote

import urllib3

from memhouse_models.proxies import proxy_for


def http_pool(url: str, retries: urllib3.Retry | bool, read_seconds: float) -> urllib3.PoolManager:
    """Connections to S3 or to the token service."""
    return proxied_pool(
        url,
        maxsize=10,
        retries=retries,
        timeout=urllib3.Timeout(connect=5, read=read_seconds),
        ca_certs=os.environ.get("AWS_CA_BUNDLE") or None,  # by default, the system's
    )


def proxied_pool(url: str, **options: Any) -> urllib3.PoolManager:
    """Connections to the URL's server, through the environment's proxy if it has one."""
    if not (proxy := proxy_for(url)):
        return urllib3.PoolManager(**options)
    try:
        address = urllib3.util.parse_url(proxy)
        login = unquote(address.auth) if address.auth else None
        return urllib3.ProxyManager(
            address._replace(auth=None).url,
            proxy_headers=urllib3.make_headers(proxy_basic_auth=login),
            **options,
        )
    except ValueError:  # its text may quote the password
        raise InvalidProxy("HTTPS_PROXY and HTTP_PROXY must be http:// URLs.") from None


class InvalidProxy(OSError):
    """The environment names a proxy that cannot be used, such as a SOCKS one."""
