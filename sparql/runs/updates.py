"""The SPARQL updates of a run. Each claims a triple only if that is still right when the server applies it."""

from collections.abc import Callable, Iterator

import polars as pl

from kgpop.shapes.vocabulary import KGP
from kgpop.sparql.graph import Graph, TooLarge
from kgpop.sparql.runs.claims import CONFIDENCE
from kgpop.sparql.runs.records import Run
from kgpop.sparql.templates import in_graph, inert, values_block

CLAIMS_AT_ONCE = 200


def add_and_claim(run: Run, facts: pl.DataFrame) -> str:
    """Add each triple together with its claim, unless it is there already."""
    return ";\n".join(_additions(run, facts.with_columns(CONFIDENCE)))


def _additions(run: Run, facts: pl.DataFrame) -> Iterator[str]:
    # Virtuoso mishandles literals in VALUES, so each stands in an operation of its own.
    constant = pl.when(pl.col("object").str.starts_with('"')).then("object")
    for (value,), rows in facts.group_by(constant, maintain_order=True):
        columns = ["reifier", "confidence", "subject", "predicate", *["object"] * (value is None)]
        triple = in_graph(f"?subject ?predicate {inert(value) if value else '?object'}", run.graph)
        yield (
            f"INSERT {{ GRAPH {run.iri} {{ ?reifier {KGP.confidence} ?confidence }} {triple} }}\n"
            f"WHERE {{ {_values(rows, columns)}\n  FILTER NOT EXISTS {{ {triple} }} }}\n"
        )


def claim_again(run: Run, facts: pl.DataFrame) -> str:
    """Claim each triple that the `earlier` run still does."""
    return (
        f"INSERT {{ GRAPH {run.iri} {{ ?reifier {KGP.confidence} ?confidence }} }}\n"
        f"WHERE {{ {_values(facts.with_columns(CONFIDENCE), ['reifier', 'confidence', 'earlier'])}\n"
        f"  GRAPH ?earlier {{ ?reifier {KGP.confidence} ?any }}\n"
        f"  FILTER NOT EXISTS {{ GRAPH ?earlier {{ ?reifier {KGP.released} ?released }} }} }}\n"
    )


def _values(rows: pl.DataFrame, columns: list[str]) -> str:
    return values_block(" ".join(f"?{name}" for name in columns), rows, columns)


def send(graph: Graph, change: Callable[[pl.DataFrame], None], rows: pl.DataFrame) -> None:
    """Apply a change in pieces that the graph takes. A store takes it all as one transaction."""
    for batch in rows.iter_slices(graph.write_batch or max(len(rows), 1)):
        try:
            change(batch)
        except TooLarge:
            if len(batch) == 1:
                raise
            for half in batch.iter_slices((len(batch) + 1) // 2):
                send(graph, change, half)
