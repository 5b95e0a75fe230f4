"""Real SPARQL servers on loopback, and a proxy that shows the faults which they cannot be made to."""

import os
import socket
import subprocess
import sys
import threading
import time
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import parse_qs
from urllib.request import Request, urlopen

JENA = Path("/usr/share/java/jena-core.jar")
JENA_NEEDS = (
    *("jena-*", "commons-*", "dexx*", "gson", "guava", "http*", "jackson-*", "jakarta*json*", "jcl-over-slf4j"),
    *("jsonld*", "*thrift*", "protobuf", "slf4j-api", "slf4j-nop", "titanium*"),
)
VIRTUOSO_INI = """\
[Database]
DatabaseFile = data.db
ErrorLogFile = error.log
TransactionFile = data.trx
xa_persistent_file = data.pxa
[TempDatabase]
DatabaseFile = temp.db
TransactionFile = temp.trx
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
NumberOfBuffers = 50000
[HTTPServer]
ServerPort = 127.0.0.1:{port}
ServerThreads = 8
[SPARQL]
ResultSetMaxRows = {row_cap}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def _serving(command, port, folder=None):
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None, f"{command[0]} did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@contextmanager
def oxigraph(*options, verb="serve"):
    """The query URL of a new Oxigraph server."""
    port = free_port()
    with _serving(
        [Path(sys.executable).with_name("oxigraph"), verb, "--bind", f"127.0.0.1:{port}", *options], port
    ) as url:
        yield f"{url}/query"


@contextmanager
def virtuoso(folder, row_cap):
    """The query URL of a new Virtuoso server. With `-auth` after it, the user dba may write."""
    port = free_port()
    (folder / "virtuoso.ini").write_text(VIRTUOSO_INI.format(port=port, sql_port=free_port(), row_cap=row_cap))
    with _serving(["virtuoso-t", "+foreground", "+configfile", "virtuoso.ini"], port, folder) as url:
        yield f"{url}/sparql"


@contextmanager
def jena(folder, dataset="memory"):
    """The query URL of a new Jena server, from Debian's libraries. A `union` dataset shows its named graphs as the default."""
    with zipfile.ZipFile(JENA) as jar:  # this build seeks its parser's messages outside their package
        for name in jar.namelist():
            if name.endswith(".properties") and "/xerces/" in name:
                copy = folder / name[name.index("xerces/") :]
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(jar.read(name))
    jars = [jar for pattern in JENA_NEEDS for jar in sorted(JENA.parent.glob(f"{pattern}.jar"))]
    path, port = os.pathsep.join(map(str, [folder, *jars])), free_port()
    subprocess.run(
        ["javac", "-proc:none", "-cp", path, "-d", folder, Path(__file__).with_name("JenaEndpoint.java")], check=True
    )
    with _serving(["java", "-cp", path, "JenaEndpoint", str(port), dataset], port) as url:
        yield f"{url}/query"


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


@contextmanager
def proxy(url, answer):
    """A URL whose requests go to `answer(text, headers, forward)`. `forward()` gives the real server's Reply."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            form = parse_qs(body.decode())

            def forward():
                headers = {name: self.headers[name] for name in ("Accept", "Content-Type")}
                try:
                    with urlopen(Request(url.rpartition("/")[0] + self.path, body, headers)) as real:
                        return Reply(real.status, real.read())
                except HTTPError as error:
                    return Reply(error.code, error.read())

            reply = answer((form.get("query") or form["update"])[0], self.headers, forward)
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *arguments: None  # a client that gave up or was killed
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{url.rpartition('/')[2]}"
        finally:
            server.shutdown()


@contextmanager
def kgpop_server(*arguments, **environment):
    """The process, with its `url`."""
    command = [sys.executable, "-m", "kgpop", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            greeting = process.stderr.readline()
            assert greeting.startswith("serving"), greeting
            process.url = greeting.split()[-1]
            yield process
        finally:
            process.kill()
