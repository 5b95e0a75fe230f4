import os
import shutil
import uuid

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import kgpop
from kgpop.cli import main
from tests import servers
from tests.world import PREFIXES, WORLD, quads_of, store_of

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
VIRTUOSO_ROW_CAP = 150


def program(name):
    """Without the program or file the test is skipped, but in CI it fails."""
    return (
        shutil.which(name)
        or os.path.isfile(name)
        or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    )


@pytest.fixture(autouse=True)
def _own_folder_and_no_secrets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("KGPOP_USER", "KGPOP_PASSWORD", "KGPOP_TOKEN", "KGPOP_CONTACT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def file(tmp_path):
    """Write a file. Turtle gets the usual prefixes."""

    def write(name, content):
        if isinstance(content, str):
            content = (PREFIXES * name.endswith((".ttl", ".trig")) + content).encode()
        (tmp_path / name).write_bytes(content)
        return name

    return write


@pytest.fixture
def cli():
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def world():
    return store_of(WORLD)


@pytest.fixture
def on_disk(file):
    kgpop.load("store", file("world.ttl", WORLD))
    return "store"


@pytest.fixture(scope="session")
def virtuoso_url(tmp_path_factory):
    program("virtuoso-t")
    with servers.virtuoso(tmp_path_factory.mktemp("virtuoso"), VIRTUOSO_ROW_CAP) as url:
        yield url


@pytest.fixture(scope="session")
def jena_server(tmp_path_factory):
    program("javac")
    program(servers.JENA)
    with servers.jena(tmp_path_factory.mktemp("jena")) as url:
        yield url


@pytest.fixture
def jena_url(jena_server):
    kgpop.Connection(jena_server).open().update("DROP ALL")
    return jena_server


@pytest.fixture
def oxigraph_url():
    with servers.oxigraph() as url:
        kgpop.Connection(url).open().insert(quads_of(WORLD))
        yield url


@pytest.fixture(params=["store", "oxigraph", "union", "union-named", "virtuoso", "jena"])
def backend(request, monkeypatch):
    """Fill an empty graph of each kind with some Turtle, and connect to it."""

    def filler(location, graph=None, update_url=None):
        def fill(turtle):
            connection = kgpop.Connection(location, graph=graph, update_url=update_url)
            for batch in quads_of(turtle, graph).iter_slices(1000):
                connection.open().insert(batch)
            return connection

        return fill

    named = f"urn:test:{uuid.uuid4().hex}"
    if request.param == "store":
        yield filler(store_of(""))
    elif request.param == "jena":
        yield filler(request.getfixturevalue("jena_url"))
    elif request.param == "virtuoso":
        monkeypatch.setenv("KGPOP_USER", "dba")
        monkeypatch.setenv("KGPOP_PASSWORD", "dba")
        url = request.getfixturevalue("virtuoso_url")
        yield filler(url, named, f"{url}-auth")
        server = kgpop.Connection(url, update_url=f"{url}-auth")
        for name in (f"<{named}>", *(run.iri for run in kgpop.runs(server))):
            server.open().drop(name)
    else:
        with servers.oxigraph(*["--union-default-graph"] * request.param.startswith("union")) as url:
            if request.param == "union-named":  # a neighbour, which must neither be read nor touched
                filler(url, "urn:test:other")(":land1 :birthPlace :city1, :city2 . :new :birthPlace :city9 .")
            yield filler(url, named if request.param == "union-named" else None)
