"""The templates, and how they spell times, sizes and the API's words."""

import re
from datetime import datetime
from importlib.metadata import version
from urllib.parse import quote, unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memhouse.wire.names import quote_if_odd
from memhouse_gateway.console import security

NOTICE_SECONDS = 60
ON_A_FORM = {
    "scope path": "the scope",
    "peer key or password": "user name or password",
    "Send with peer key, or group": "Say whose session it is, or that it is the group's",
    "with peer key goes": "whose session goes",
    "This call": "This",
    "this credential": "your sign-in",
    "This credential's": "Your",
}


def when(moment: str) -> str:
    """In the offset that it came with, which for a message is its speaker's own."""
    at = datetime.fromisoformat(moment)
    return f"{at.day} {at:%b %Y, %H:%M} {at.tzname()}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def readable(error: Exception) -> str:
    """The API's sentence, with its fields named as on a form."""
    sentence = re.sub(r"grants\[(\d+)\]\.", lambda at: f"grant {int(at[1]) + 1}: ", str(error))
    sentence = re.sub(r"\b[a-z]+(_[a-z]+)+\b", lambda name: name[0].replace("_", " "), sentence)
    for of_api, of_form in ON_A_FORM.items():
        sentence = sentence.replace(of_api, of_form)
    return sentence[:1].upper() + sentence[1:]


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals["version"] = version("memhouse")
TEMPLATES.filters |= {
    "readable": readable,
    "exact": quote_if_odd,
    "when": when,
    "duration": duration,
    "counted": counted,
    "number": "{:,}".format,
    "words": lambda word: (word or "").replace("_", " "),
}


def render(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    notice = unquote(request.cookies.get(security.NOTICE, ""))
    usual = {"url": request.url, "query": request.query_params, "notice": notice, "error": None}
    page = TEMPLATES.get_template(f"{template}.html").render(usual | values)
    response = HTMLResponse(page, status, security.HEADERS)
    if notice:
        security.forget(response, security.NOTICE)
    return response


def redirect(request: Request, to: str, notice: str = "") -> Response:
    response = RedirectResponse(to, 303, security.HEADERS)
    if notice:
        security.set_cookie(request, response, security.NOTICE, quote(notice), NOTICE_SECONDS)
    return response


def here(request: Request) -> str:
    return request.url.path + f"?{request.url.query}" * bool(request.url.query)
