"""Facts that a run removes. Each is on record before it goes, so that undo can put it back."""

import polars as pl

from kgpop.errors import StoreError
from kgpop.shapes.literals import by_value
from kgpop.shapes.terms import QUAD, TRIPLE, digest, frame, literal, text_of
from kgpop.shapes.vocabulary import KGP, OWN
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import held, role_values
from kgpop.sparql.runs.records import Run, graph_named
from kgpop.sparql.runs.updates import send
from kgpop.sparql.templates import NAMED_GRAPHS


def located(graph: Graph, facts: pl.DataFrame) -> pl.DataFrame:
    """The quads that state the facts in the graphs that are read, as those spell them."""
    if facts.is_empty():
        return frame([], QUAD)
    facts = facts.select(TRIPLE)
    rows = graph.select("holding_graphs", facts if graph.has_named_graphs else facts.clear())
    named = facts[rows["key"]].with_columns(object=rows["value"], graph=rows["graph"])
    # The default graph of a server may be the union of all others.
    sees_all = NAMED_GRAPHS in graph.scope or (graph.is_remote and None in graph.scope)
    is_read = pl.col("graph").is_in([name for name in graph.scope if name]) | sees_all
    named = named.filter(is_read, ~pl.col("graph").str.starts_with(f"<{OWN.base}"))
    asked = facts.select(entity="subject", relation="predicate", side=0).head(len(facts) * (None in graph.scope))
    unnamed = role_values(graph.on(None), asked).select(*TRIPLE, graph=pl.lit(None, pl.String))
    quads = pl.concat([named, unnamed.join(named, on=TRIPLE, how="anti") if graph.is_remote else unnamed])
    same = quads.with_columns(value=by_value(quads["object"]))
    found = same.join(
        facts.with_columns(value=by_value(facts["object"])), on=["subject", "predicate", "value"], how="semi"
    )
    return graph.as_written(found.select(QUAD)).unique().sort(pl.all())


def retraction_quads(run: Run, quads: pl.DataFrame) -> pl.DataFrame:
    """The fact is one string, which no store rewrites and no query on a union of graphs takes for the fact."""
    rows = []
    for *triple, source in quads.rows():
        line, source = " ".join(triple), source or KGP.DefaultGraph
        node = OWN[f"retraction:{digest(f'{line} {source}', 32)}"]
        rows += [(node, KGP["from"], source, run.iri), (node, KGP.retracted, literal(line), run.iri)]
    return frame(rows, QUAD)


def retract(graph: Graph, run: Run, quads: pl.DataFrame) -> None:
    send(graph, graph.insert, retraction_quads(run, quads))
    send(graph, graph.delete, quads)
    if held(graph, quads).any():
        raise StoreError(f"{graph.name} took the update but still shows a fact that was to be retracted")


def retractions(graph: Graph) -> pl.DataFrame:
    """Quads, each with the `run` that removed it."""
    rows = graph.select("retractions").select("run", "fact", "from").rows() if graph.has_named_graphs else []
    found = ((*text_of([fact])[0].split(" ", 2), graph_named(source), run) for run, fact, source in rows)
    return frame(found, (*QUAD, "run"))


def restore(graph: Graph, run: Run) -> int:
    quads = retractions(graph).filter(run=run.iri).select(QUAD)
    send(graph, graph.insert, quads)
    return len(quads)
