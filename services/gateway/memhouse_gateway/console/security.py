"""The console's cookies, its CSRF check and its response headers."""

import hmac
import secrets

from starlette.requests import Request
from starlette.responses import Response

from memhouse.errors import PermissionDenied

ROOT = "/console"
SESSION_COOKIE = "memhouse_session"  # the person's token, which the services verify on every call
VISITOR_COOKIE = "memhouse_visitor"  # a random secret for the sign-in form's CSRF token
ACCOUNT_COOKIE = "memhouse_account"
NOTICE_COOKIE = "memhouse_notice"

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
CSRF_ERROR = "That form is out of date, or came from another site. Reload the page and try again."


def set_cookie(
    request: Request, response: Response, name: str, value: str, seconds: int | None = None
) -> None:
    """Set an HttpOnly cookie, which is Secure if the browser is using HTTPS.

    TLS may end at a proxy, so this looks at X-Forwarded-Proto, and at the browser's Origin in case
    the proxy does not set that.
    """
    seen = (request.headers.get(header, "") for header in ("origin", "x-forwarded-proto"))
    secure = any(each.startswith("https") for each in seen)
    response.set_cookie(name, value, seconds, path=ROOT, secure=secure, httponly=True)


def delete_cookie(response: Response, name: str) -> None:
    response.delete_cookie(name, ROOT, httponly=True)


def visitor(request: Request) -> str:
    """Return the CSRF secret of somebody who has not signed in yet."""
    return request.cookies.get(VISITOR_COOKIE) or secrets.token_urlsafe()


def csrf_token(secret: str) -> str:
    """Derive the token from a cookie's secret, so that any replica can check it without state."""
    return hmac.digest(secret.encode(errors="replace"), b"csrf", "sha256").hex()


def check_site(request: Request) -> None:
    """Refuse a cross-origin post. SameSite cookies alone allow other ports and subdomains."""
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise PermissionDenied(CSRF_ERROR)


def check_token(secret: str, sent: object) -> None:
    if not hmac.compare_digest(csrf_token(secret).encode(), str(sent).encode(errors="replace")):
        raise PermissionDenied(CSRF_ERROR)
