"""An error as an HTTP response."""

from starlette.responses import JSONResponse, Response

from memhouse.errors import MemhouseError, RateLimited
from memhouse.wire.status import http_status

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def error_body(error: MemhouseError) -> dict[str, str | None]:
    return {"error": str(error), "code": error.code, "field": error.field}


def error_response(error: MemhouseError) -> Response:
    status, body = http_status(error), error_body(error)
    if isinstance(error, RateLimited):
        return JSONResponse(body, status, {"Retry-After": str(error.retry_after)})
    return JSONResponse(body, status, HEADERS.get(status))
