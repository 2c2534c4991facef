"""The console's cookies, its CSRF check and its response headers."""

import hmac
import secrets

from starlette.requests import Request
from starlette.responses import Response

from memhouse.errors import PermissionDenied

ROOT = "/console"
SESSION = "memhouse_session"  # the person's token, which the services judge on every call
VISITOR = "memhouse_visitor"  # random, for the sign-in form
ACCOUNT = "memhouse_account"
NOTICE = "memhouse_notice"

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
FORGED = "That form is out of date, or came from another site. Reload the page and try again."


def set_cookie(
    request: Request, response: Response, name: str, value: str, seconds: int | None = None
) -> None:
    """TLS may end at a proxy. A browser's own Origin tells, also where the proxy does not."""
    seen = (request.headers.get(header, "") for header in ("origin", "x-forwarded-proto"))
    secure = any(each.startswith("https") for each in seen)
    response.set_cookie(name, value, seconds, path=ROOT, secure=secure, httponly=True)


def forget(response: Response, name: str) -> None:
    response.delete_cookie(name, ROOT, httponly=True)


def visitor(request: Request) -> str:
    return request.cookies.get(VISITOR) or secrets.token_urlsafe()


def csrf_token(secret: str) -> str:
    """The secret is in a cookie, so every replica can check it and none keeps anything."""
    return hmac.digest(secret.encode(errors="replace"), b"csrf", "sha256").hex()


def check_site(request: Request) -> None:
    """SameSite alone lets another port or subdomain through."""
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise PermissionDenied(FORGED)


def check_token(secret: str, sent: object) -> None:
    if not hmac.compare_digest(csrf_token(secret).encode(), str(sent).encode(errors="replace")):
        raise PermissionDenied(FORGED)
