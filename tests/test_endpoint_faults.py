"""Each fault ends in the right result or a clear error, never in a false clue or a false "written"."""

import base64
import json
import re
import subprocess
import sys
import time
import traceback
from importlib.metadata import version

import pytest
from click.testing import CliRunner

import kgpop
from kgpop.cli import main
from kgpop.sparql import transport
from tests import servers
from tests.servers import Reply, proxy
from tests.world import WORLD, contents, noisy_task, proposed, quads_of, store_of

ONE = proposed("x birthPlace city1 0.9")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    waited = []
    monkeypatch.setattr(transport.Transport.send.retry, "sleep", waited.append)
    return waited


def cut_off(forward):
    body = forward().body
    return Reply(200, body[: len(body) // 2], {"Content-Length": len(body) + 1})


FAULTS = {
    "429": lambda forward: Reply(429, b"slow down", {"Retry-After": 7}),
    "500": lambda forward: Reply(500, b"broken"),
    "cut off": cut_off,
    "redirect": lambda forward: Reply(302, b"", {"Location": "/elsewhere"}),
    "html": lambda forward: Reply(200, b"<html>Please log in</html>", {"Content-Type": "text/html"}),
    "forbidden": lambda forward: Reply(403, b"read only"),
    "hang": lambda forward: time.sleep(1) or Reply(500),
}


@pytest.mark.parametrize("fault", ["429", "500", "cut off"])
def test_a_passing_fault_is_retried(oxigraph_url, pauses, fault):
    seen = set()

    def once(text, headers, forward):
        return forward() if text in seen else seen.add(text) or FAULTS[fault](forward)

    with proxy(oxigraph_url, once) as url:
        assert kgpop.populate(url, ONE).written == 1
    assert ONE[0][:3] in contents(oxigraph_url)
    assert (min(pauses) == 7) == (fault == "429")


@pytest.mark.parametrize("fault", [name for name in FAULTS if name != "cut off"])
@pytest.mark.parametrize("affected", ["", "INSERT", "FILTER NOT EXISTS"])
def test_a_lasting_fault_is_an_error(oxigraph_url, fault, affected):
    before = contents(oxigraph_url)
    with (
        proxy(oxigraph_url, lambda text, _, forward: FAULTS[fault](forward) if affected in text else forward()) as url,
        pytest.raises(kgpop.StoreError, match=re.escape("127.0.0.1")),
    ):
        kgpop.populate(kgpop.Connection(url, timeout=0.5), ONE)
    assert contents(oxigraph_url) == before


def capped(cap, headers):
    def answer(text, _, forward):
        result = json.loads(forward().body)
        del result["results"]["bindings"][cap:]
        return Reply(200, json.dumps(result).encode(), headers)

    return answer


def too_big(fault):
    return lambda text, _, forward: (
        fault(forward) if len(set(re.findall(r"example.org/(\w+)", text))) > 3 and "GROUP" in text else forward()
    )


@pytest.mark.parametrize(
    "answer",
    [
        capped(5, {}),
        capped(5, {"X-SPARQL-MaxRows": 5}),
        too_big(
            lambda forward: Reply(200, b'{"head": {"vars": []}, "results": {"bindings": []}}', {"X-SQL-State": "S1TAT"})
        ),
        too_big(lambda forward: Reply(206, forward().body)),
        too_big(lambda forward: Reply(504)),
        too_big(lambda forward: Reply(503, b"Query timed out")),
        too_big(lambda forward: Reply(503, b"<html><h1>503</h1><p>Query evaluation took too long</p></html>")),
        too_big(lambda forward: Reply(503)),
        too_big(lambda forward: Reply(429, b'{\n "exception": "Operation timed out. Last operation: Sort"}')),
        too_big(lambda forward: Reply(200, forward().body[:-2] + b"\nthe query timed out")),
    ],
    ids=["silent cap", "cap", "anytime", "206", "gateway", "fuseki", "rdf4j", "bare 503", "qlever", "error in body"],
)
def test_partial_answers_are_completed(oxigraph_url, answer):
    more = "".join(f":p{n} :r{n % 3} :land{n % 2} ." for n in range(9))
    kgpop.Connection(oxigraph_url).open().insert(quads_of(more))
    with proxy(oxigraph_url, answer) as url:
        assert kgpop.mine(url).turtle == kgpop.mine(store_of(WORLD + more)).turtle


def test_an_answer_that_stays_partial_gives_no_clue(oxigraph_url):
    def dropping(text, _, forward):
        result = json.loads(forward().body)
        del result["results"]["bindings"][: 2 * ("isLiteral" in text)]
        return Reply(200, json.dumps(result).encode())

    with proxy(oxigraph_url, dropping) as url, pytest.raises(kgpop.StoreError, match="no clue can be trusted"):
        kgpop.mine(url)
    with (
        proxy(oxigraph_url, lambda text, _, forward: Reply(504) if "GROUP" in text else forward()) as url,
        pytest.raises(kgpop.StoreError, match="cannot be split"),
    ):
        kgpop.mine(url)


@pytest.mark.parametrize("status", [400, 413])
def test_updates_shrink_to_what_the_server_takes(oxigraph_url, status):
    with proxy(
        oxigraph_url, lambda text, _, forward: Reply(status) if "INSERT" in text and len(text) > 3000 else forward()
    ) as url:
        assert kgpop.populate(url, proposed(*(f"n{n} birthPlace city1 0.9" for n in range(30)))).written == 30


def test_read_only_servers_say_what_to_do(on_disk, virtuoso_url):
    with (
        servers.oxigraph("--location", on_disk, verb="serve-read-only") as url,
        pytest.raises(kgpop.StoreError, match=r"FILE\.ru"),
    ):
        kgpop.populate(url, ONE)
    with pytest.raises(kgpop.StoreError, match="Virtuoso"):
        kgpop.populate(kgpop.Connection(virtuoso_url, write_graph="urn:test:read-only"), ONE)


@pytest.mark.parametrize(
    ("secrets", "expected"),
    [
        ({"KGPOP_TOKEN": "s3cret-token"}, "Bearer s3cret-token"),
        ({"KGPOP_USER": "me", "KGPOP_PASSWORD": "s3cret"}, f"Basic {base64.b64encode(b'me:s3cret').decode()}"),
    ],
)
def test_secrets_are_sent_and_never_shown(oxigraph_url, monkeypatch, cli, secrets, expected):
    def guarded(reply):
        return lambda text, headers, forward: (
            reply(forward)
            if headers["Authorization"] == expected
            else Reply(401, b"", {"WWW-Authenticate": 'Basic realm="graph"'})
        )

    with proxy(oxigraph_url, guarded(lambda forward: forward())) as url:
        assert "KGPOP_TOKEN" in cli("mine", url, status=3).stderr
        for name, value in secrets.items():
            monkeypatch.setenv(name, value)
        assert kgpop.populate(url, ONE).written == 1
    with proxy(oxigraph_url, guarded(lambda forward: Reply(400, f"bad {expected} s3cret".encode()))) as url:
        output = cli(
            "mine",
            url.replace("//", "//me:s3cret@") * ("KGPOP_USER" in secrets) or url.replace("//", "//x:s3cret@"),
            status=3,
        ).output
    assert "s3cret" not in output
    assert expected not in output


@pytest.mark.parametrize(
    "url",
    [
        *("http://HOST/nope?user=me@example.org&key=s3cret", "me:s3cret@HOST/query", "HOST/query?key=s3cret"),
        *("http://me:s3cret/x@HOST/query", "http://me:x?s3cret@HOST/query", "http://me:x#s3cret@HOST/query"),
        *(
            "http:/me:s3cret@HOST/query",
            " http://me:s3cret@HOST/nope",
            "ftp://me:s3cret@HOST/",
            "http://HOST/nope#s3cret",
        ),
        *("http://me:s3cret@s3cret@HOST/nope", "http://HOST/nope;key=s3cret", "http://HOST/no pe?key=s3cret é"),
    ],
)
def test_no_secret_shows_however_and_wherever_the_url_is_typed(oxigraph_url, on_disk, url, file):
    url, good = url.replace("HOST", oxigraph_url.split("/")[2]), file("good.ttl", "<< :x :p :y >> kgp:confidence 0.9 .")
    for arguments in (
        *(["undo", url], ["load", url, good], ["mine", on_disk, url], ["populate", on_disk, url], [url]),
        ["populate", oxigraph_url, good, f"--update-url={url}"],
    ):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code in (2, 3)
        assert "s3cret" not in result.output
    with pytest.raises(kgpop.KgpopError) as error:
        kgpop.runs(url)
    assert "s3cret" not in "".join(traceback.format_exception(error.value))


def test_a_login_needs_no_challenge_and_the_agent_has_a_contact(oxigraph_url, monkeypatch):
    for name, value in {"USER": "me", "PASSWORD": "s3cret", "CONTACT": "me@example.org"}.items():
        monkeypatch.setenv(f"KGPOP_{name}", value)
    agents = set()

    def guarded(text, headers, forward):
        agents.add(headers["User-Agent"])
        return forward() if headers["Authorization"] else Reply(403)

    with proxy(oxigraph_url, guarded) as url:
        assert kgpop.populate(url, ONE).written == 1
    assert agents == {f"kgpop/{version('kgpop')} (me@example.org)"}


@pytest.mark.parametrize(
    "body",
    [
        b'{\n  "query": "SELECT",\n  "exception": "the disk is gone"\n}',
        b"<html><style>p {}</style><p>the disk is gone</p></html>",
        b"SPARQL-QUERY: queryStr=SELECT\njava.util.concurrent.ExecutionException: java.io.IOException: the disk is gone\n\tat x",
    ],
)
def test_an_error_shows_the_servers_cause(oxigraph_url, body):
    with (
        proxy(oxigraph_url, lambda *_: Reply(422, body)) as url,
        pytest.raises(kgpop.StoreError, match=r"422: (\w+: )?the disk is gone$"),
    ):
        kgpop.mine(url)


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_without_named_graphs_can_be_read(oxigraph_url, status):
    def triples_only(text, _, forward):
        return Reply(status, b"GRAPH is not supported in triples mode") if "GRAPH" in text else forward()

    rows = [*ONE, *proposed("p1 birthPlace city1 0.9")]
    with proxy(oxigraph_url, triples_only) as url:
        assert kgpop.mine(url).turtle == kgpop.mine(oxigraph_url).turtle
        assert kgpop.populate(url, rows, dry_run=True).accepted == [ONE[0][:3]]
        with pytest.raises(kgpop.StoreError, match="cannot record a run"):
            kgpop.populate(url, rows)


def test_a_write_that_is_killed_can_be_finished_or_undone(file):
    turtle, rows, _ = noisy_task(people=3000)
    candidates = file(
        "rows.jsonl",
        "".join(json.dumps(dict(zip(("s", "p", "o", "score", "source"), row, strict=True))) + "\n" for row in rows),
    )
    with servers.oxigraph() as real:
        kgpop.Connection(real).open().insert(quads_of(turtle))
        before, whole = contents(real), kgpop.populate(real, candidates)
        after = contents(real)
        kgpop.undo(real, whole.run)
        for fatal in (1, 2, 3):
            updates = []

            def killing(text, _, forward, fatal=fatal, updates=updates):
                reply = forward()
                updates += [text] * ("FILTER NOT EXISTS" in text)
                if len(updates) == fatal:
                    process.kill()
                return reply

            with (
                proxy(real, killing) as url,
                subprocess.Popen([sys.executable, "-m", "kgpop", "populate", url, candidates]) as process,
            ):
                assert process.wait() < 0
            assert before < contents(real) <= after
            assert [run.complete for run in kgpop.runs(real)] == [False]
            if fatal > 1:
                assert kgpop.populate(real, candidates).run == whole.run
                assert (contents(real), [run.complete for run in kgpop.runs(real)]) == (after, [True])
            kgpop.undo(real, whole.run)
            assert contents(real) == before
