"""`kgpop serve` under load."""

import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

import numpy as np

import kgpop
from benchmarks.inputs import Inputs
from benchmarks.measure import Rows
from benchmarks.variants import statements_of
from kgpop.shapes.terms import TRIPLE, frame
from kgpop.sparql.lookups import held

_CLIENTS, _SECONDS = 8, 60


def _post(url: str, candidate: tuple) -> dict:
    body = json.dumps({"candidates": [candidate], "min_confidence": 0}).encode()
    with urlopen(Request(url, body, {"Content-Type": "application/json"})) as answer:
        return json.load(answer)


def serving(inputs: Inputs) -> Rows:
    """dbpedia's candidates singly, with no threshold. Then eight clients write for a minute, until a kill."""
    shutil.rmtree(store := inputs.work / "served", ignore_errors=True)
    shutil.copytree(inputs.task("dbpedia").store, store)
    rows = statements_of(inputs.task("dbpedia").candidates).select(TRIPLE).unique().sort(TRIPLE)
    candidates = [(*row, 0.99) for row in rows.sample(fraction=1, shuffle=True, seed=0).rows()]
    # Clues that are mined live would soften as the graph takes in all these wrong triples.
    kgpop.mine(store).save(shapes := inputs.work / "served.ttl")
    violations, command = kgpop.validate(store, shapes).violations, [sys.executable, "-m", "kgpop", "serve", store]
    with subprocess.Popen([*command, "--shapes", shapes, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url, waiting = server.stderr.readline().split()[-1], iter(candidates)
            for route in ("judge", "populate"):
                times = [time.perf_counter()]
                times += (_post(url + route, next(waiting)) and time.perf_counter() for _ in range(300))
                yield {
                    "what": route,
                    "result": "{:.0f} ms, {:.0f} ms".format(*1000 * np.quantile(np.diff(times), [0.5, 0.99])),
                }
            end = time.monotonic() + _SECONDS

            def client(_: int) -> list[dict]:
                return [
                    _post(f"{url}populate", next(waiting))["decisions"][0]
                    for _ in iter(lambda: time.monotonic() < end, False)
                ]

            with ThreadPoolExecutor(_CLIENTS) as pool:
                decisions = [one for own in pool.map(client, range(_CLIENTS)) for one in own]
        finally:
            server.kill()
    accepted = frame(tuple(one[part] for part in TRIPLE) for one in decisions if one["decision"] == "accepted")
    lost, added = (
        (~held(kgpop.Connection(store).open(), accepted)).sum(),
        kgpop.validate(store, shapes).violations - violations,
    )
    yield {
        "what": "eight clients",
        "result": f"{len(decisions):,} requests, {len(accepted):,} written, {lost} lost, {added} new violations",
    }
