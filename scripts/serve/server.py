"""The two things that the room can reach, and the addresses at which it finds them."""

import ipaddress
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
import psutil
from tornado.httpserver import HTTPServer
from tornado.web import Application

from scripts.serve.files import Files, Site
from scripts.serve.questions import Questions, Room
from toolcall_lab.settings.local import LocalServer
from toolcall_lab.wire import CHAT, RESPONSES

# A request over the limit for questions is read and told so. One over this is just cut off.
_MAX_BODY_BYTES = 1_000_000


@asynccontextmanager
async def serving(sockets: list[socket.socket], folder: Path, model: LocalServer | None) -> AsyncIterator[None]:
    async with httpx2.AsyncClient(trust_env=False, timeout=None) as http:
        routes: list[Any] = [("/(.*)", Files, {"site": Site(folder), "model_name": model and model.name})]
        if model:
            routes.insert(0, (f"/v1/({CHAT}|{RESPONSES})", Questions, {"room": Room(model, http)}))
        application = Application(routes, log_function=lambda _handler: None)
        server = HTTPServer(application, max_body_size=_MAX_BODY_BYTES, body_timeout=60, idle_connection_timeout=60)
        server.add_sockets(sockets)
        try:
            yield
        finally:
            server.stop()
            await server.close_all_connections()


def addresses(host: str, port: int) -> list[str]:
    """What to give out: for a server that listens everywhere, this computer's address on each of its networks."""
    if host != "0.0.0.0":
        return [f"http://{f'[{host}]' if ':' in host else host}:{port}/"]
    working = {name for name, facts in psutil.net_if_stats().items() if facts.isup}
    found = [
        (ipaddress.ip_address(entry.address), name)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in working and entry.family == socket.AF_INET
    ]
    shared = [f"http://{ip}:{port}/  ({name})" for ip, name in found if not (ip.is_loopback or ip.is_link_local)]
    return shared or [f"http://localhost:{port}/  (this computer only: it is on no network)"]
