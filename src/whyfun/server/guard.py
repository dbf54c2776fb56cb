"""What stands around every request: the rate limit, CORS, and the reply to each kind of error."""

import logging

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyfun.errors import InputError
from whyfun.server.limits import Limits, sender
from whyfun.server.rendering import render
from whyfun.server.wire import explain
from whyfun.store import StoreError
from whyfun.store.writes import SessionFull, UnknownSession

# Addresses hold session ids and the token, so no other site may learn them as a referrer.
_ALWAYS = [(b"referrer-policy", b"no-referrer"), (b"x-content-type-options", b"nosniff")]
_FOR_GAMES = [
    (b"access-control-allow-origin", b"*"),
    (b"access-control-expose-headers", b"Retry-After"),
]
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Allow-Private-Network": "true",
    "Access-Control-Max-Age": "7200",
}


class Guard:
    """ASGI middleware. Errors are answered inside it, so that they too carry CORS headers."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        for_games = scope["path"].startswith(("/api/", "/whyfun.mjs"))
        replying = False

        async def reply(message: Message) -> None:
            nonlocal replying
            if message["type"] == "http.response.start":
                replying = True
                message["headers"] = [*message["headers"], *(_FOR_GAMES if for_games else _ALWAYS)]
            await send(message)

        try:
            self._limits.requests.take(sender(scope))
            if for_games and scope["method"] == "OPTIONS":
                await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, reply)
            else:
                await self._app(scope, receive, reply)
        except Exception as error:
            if replying:
                raise
            await (await refuse(Request(scope), error))(scope, receive, reply)


def describe(error: Exception) -> tuple[int, str, dict[str, str]]:
    """The status, message and headers for an error. A player learns nothing of the machine."""
    match error:
        case HTTPException():
            return error.status_code, error.detail, dict(error.headers or {})
        case StoreError():
            return 503, "This could not be saved just now. Please try again.", {"Retry-After": "2"}
        case UnknownSession():
            return 404, str(error), {}
        case InputError():
            return 413 if isinstance(error, SessionFull) else 422, str(error), {}
        case RequestValidationError():
            return 422, explain(error.errors()[0]), {}
        case ClientDisconnect():
            return 400, "The request was cut short.", {}
    logging.getLogger("uvicorn.error").error("A request failed.", exc_info=error)
    return 500, "Something went wrong on the server. Please try again.", {}


async def refuse(request: Request, error: Exception) -> Response:
    """A page for a person in a browser, and JSON for a program."""
    status, message, headers = describe(error)
    if "text/html" in request.headers.get("accept", "") and "/api/" not in request.scope["path"]:
        response = render("error.html", status, message=message)
    else:
        response = JSONResponse({"detail": message}, status)
    response.headers.update(headers)
    return response
