"""Open the gate, and listen."""

import os
import socket
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Any

import uvicorn

from kgpop.connection import Connection
from kgpop.errors import InputError
from kgpop.gate import Gate
from kgpop.server.app import make_app
from kgpop.server.guard import is_loopback


def serve(
    graph: Connection, candidates: Sequence[str], host: str, port: int, say: Callable[[str], None], **options: Any
) -> None:
    """Until it is interrupted. A store on disk stays open for writing meanwhile."""
    token = os.environ.get("KGPOP_SERVE_TOKEN", "").strip() or None
    if not (token or is_loopback(host)):
        raise InputError(f"others can reach {host}, so set KGPOP_SERVE_TOKEN to a secret that clients must send")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, Gate(graph, **options) as gate, nullcontext() if graph.is_file else gate.graph.writable():
        gate.judge(candidates)  # so that a bad file is an error now
        app = make_app(gate, candidates or gate.last_batch(), token)
        say(f"serving {gate.graph.name} at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off")).run([listener])
