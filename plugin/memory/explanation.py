"""What stands behind one triple, or why it was left out."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from kgpop.memory.recall import Memory
from kgpop.shapes.roles import Fact
from kgpop.shapes.terms import TRIPLE, are_among, frame, text_of
from kgpop.shapes.vocabulary import PROV
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import held, role_values
from kgpop.sparql.runs.claims import claims_in_view
from kgpop.sparql.runs.records import list_runs
from kgpop.sparql.runs.retracting import retractions

Record = dict[str, Any]
_MOST_SHOWN = 20


@dataclass(frozen=True)
class Explanation:
    triple: Fact
    in_graph: bool
    runs: list[Record]
    """That stand behind it: each `run`, when it `started`, its `confidence` and its `sources`."""
    retracted_by: list[str]
    verdict: Record | None
    statements: list[Record]
    decisions: list[Record]
    """The oldest first."""
    obstacle: str | None
    """What would keep it out today, whatever its confidence."""

    @classmethod
    def of(cls, triple: Fact, graph: Graph, memory: Memory, obstacle: str | None) -> "Explanation":
        asked, runs = frame([triple]), {run.iri: run for run in list_runs(graph)}
        in_graph, behind = bool(held(graph, asked)[0]), []
        for reifier, run, confidence in (
            claims_in_view(graph, asked).select("reifier", "run", "confidence").rows() if in_graph else ()
        ):
            question = pl.DataFrame({"entity": [reifier], "relation": PROV.wasDerivedFrom, "side": 0})
            sources = sorted(text_of(role_values(graph.on(run), question)["object"]))
            said = {"confidence": round(float(text_of([confidence])[0]), 6), "sources": sources}
            behind.append({"run": runs[run].id, "started": runs[run].started, **said})
        retracting = [runs[run].id for run in retractions(graph).join(asked, on=TRIPLE)["run"].unique().sort()]
        known = memory.verdicts.get(triple)
        verdict = {"verdict": "right" if known.is_right else "wrong", "at": known.at} if known else None
        return cls(triple, in_graph, behind, retracting, verdict, *_recorded(triple, memory), obstacle)

    @property
    def summary(self) -> Record:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"{' '.join(self.triple)} is {'in' if self.in_graph else 'not in'} the graph"
        if self.in_graph and not self.runs:
            yield "no run stands behind it, so it is the graph's own"
        for run in self.runs:
            sources = f", from {', '.join(run['sources'][:_MOST_SHOWN])}" * bool(run["sources"])
            yield f"run {run['run']} of {run['started'][:10]} stands behind it at {run['confidence']:.2f}{sources}"
        yield from (f"run {run} retracted it" for run in self.retracted_by)
        if self.verdict:
            yield f"it was labelled {self.verdict['verdict']} on {self.verdict['at'][:10]}"
        for one in self.statements[-_MOST_SHOWN:]:
            details = (("by", one["extractor"]), ("in", one["source"]), ("with a score of", one["score"]))
            said = "".join(f" {word} {value}" for word, value in details if value is not None)
            yield f"stated{said}" + f": {one['text']}" * bool(one["text"])
        if len(self.statements) > _MOST_SHOWN:
            yield f"and {len(self.statements) - _MOST_SHOWN:,} times before"
        for one in self.decisions[-_MOST_SHOWN:]:
            rival = f" (lost to {one['lost_to']})" * bool(one["lost_to"])
            yield f"{one['decision']} on {one['at'][:10]} at {one['confidence']:.2f}: {one['reason']}{rival}"
        if not (self.in_graph or self.decisions):
            yield "no ledger has it as a candidate"
        if self.obstacle:
            yield f"it could not be written today: {self.obstacle}"


def _recorded(triple: Fact, memory: Memory) -> tuple[list[Record], list[Record]]:
    if not memory.ledger:
        return [], []
    live = set(memory.batches.values())
    rows = memory.ledger.related(frame([triple]), live)
    statements = rows.filter(are_among(rows, frame([triple]))).select(
        "source", "extractor", "text", score=pl.when("scored").then("confidence")
    )
    decisions = memory.ledger.decisions(triple, live)
    return [one | {"source": one["source"] and text_of([one["source"]])[0]} for one in statements.to_dicts()], decisions
