"""Listen on a port and serve until stopped."""

import gc
import re
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from whyfun.design.history import ADVISED
from whyfun.errors import InputError
from whyfun.server.app import create_app
from whyfun.server.playtest import Playtest
from whyfun.store.policies import Settings

_EVERYWHERE = ("0.0.0.0", "::")
# The default loop there stops listening after one aborted connection (CPython issue 93821). The
# selector holds only 512 sockets, so idle ones are closed soon.
_WINDOWS = {"loop": "asyncio:SelectorEventLoop", "timeout_keep_alive": 3}


@dataclass(frozen=True)
class Links:
    base: str
    """The server as this computer reaches it, without a final slash."""
    players: str
    preview: str
    dashboard: str
    """With the token."""


def run(
    app: FastAPI,
    host: str = "127.0.0.1",
    port: int = 8000,
    ready: Callable[[Links], None] | None = None,
    *,
    workers: int = 1,
    public_url: str | None = None,
) -> None:
    """Serve an app from `create_app` until Ctrl-C. Port 0 takes any that is free.

    `ready` is called once connections are accepted. Several workers each build the app anew,
    without the routes that were added to this one.
    """
    playtest: Playtest = app.state.playtest
    if public_url and not re.fullmatch(r"https?://[^/?#]+/?", public_url):
        raise InputError(
            f"The public address {public_url!r} must begin with https:// or http://, and end with "
            "the host: whyfun cannot be served under a path."
        )
    with _listen(host, port) as listener:
        port = listener.getsockname()[1]
        base = _origin({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)
        if public_url:
            playtest.address = playtest.public_url = public_url.rstrip("/")
        elif host in _EVERYWHERE:
            playtest.address = _origin(_network_address(listener.family), port)
        if ready:
            dashboard = f"{base}/dashboard?token={playtest.settings.token}"
            ready(Links(base, f"{playtest.address or base}/", f"{base}/preview", dashboard))

        options: dict[str, Any] = {
            # An access log would hold addresses, session ids and the token.
            "access_log": False,
            "log_level": "error",
            "server_header": False,
            "ws": "none",
            "timeout_keep_alive": 75,
            "timeout_graceful_shutdown": 5,
        }
        options |= _WINDOWS if sys.platform == "win32" else {}
        on_hangup = _hangup_listener()
        with suppress(KeyboardInterrupt):
            if workers == 1:
                _spare_from_collection()
                server = uvicorn.Server(uvicorn.Config(app, **options))
                on_hangup(lambda: setattr(server, "should_exit", True))
                server.run([listener])
            else:
                advised = playtest.confirming and playtest.confirming[ADVISED]
                addresses = playtest.store.address, playtest.address, playtest.public_url
                factory = partial(_worker_app, playtest.path, *addresses, advised)
                config = uvicorn.Config(
                    factory, factory=True, workers=workers, timeout_worker_healthcheck=60, **options
                )
                supervisor = Multiprocess(config, sockets=[listener])
                on_hangup(supervisor.should_exit.set)
                supervisor.run()
                playtest.close()


def _worker_app(
    study: Path, db_url: str, address: str | None, public_url: str | None, confirm: Settings | None
) -> FastAPI:
    app = create_app(study, db_url, confirm)
    app.state.playtest.address, app.state.playtest.public_url = address, public_url
    _spare_from_collection()
    return app


def _hangup_listener() -> Callable[[Callable[[], None]], object]:
    """How to stop as for Ctrl-C when the terminal is closed, unless `nohup` has said to go on."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        return lambda _: None
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return lambda stop: signal.signal(
        signal.SIGHUP, signal.SIG_IGN if ignored else lambda *_: stop()
    )


def _spare_from_collection() -> None:
    """Scanning the libraries' objects, or hundreds of waiting requests, stalls every player."""
    gc.freeze()
    gc.set_threshold(50_000)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Stop what is using it, or choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _origin(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _network_address(family: int) -> str:
    """This computer on its network. Home and school routers give 192.168; virtual adapters, 172."""
    connected = [name for name, state in psutil.net_if_stats().items() if state.isup]
    addresses = [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in connected and entry.family == family
        if not entry.address.startswith(("127.", "169.254.", "::1", "fe80"))
    ]
    addresses.sort(key=lambda found: (not found.startswith("192.168."), found.startswith("172.")))
    return addresses[0] if addresses else "localhost"
