"""Claims: which runs stand behind a triple.

A run claims a triple that it wrote, or that it would have written had an earlier run not done so. The claim is
the confidence of the triple's reifier. It stands until it is released, because someone else has stated the
triple or has removed it. A triple goes when the last run with a standing claim is undone.
"""

from collections.abc import Iterator

import polars as pl

from kgpop.shapes.literals import canonical
from kgpop.shapes.terms import TRIPLE, digest, frame, literal, text_of
from kgpop.shapes.vocabulary import KGP, OWN, PROV, RDF, XSD
from kgpop.sparql.graph import Graph
from kgpop.sparql.runs.records import Run, list_runs

_STANDING = {name: KGP[name] for name in ("confidence", "released", "into", "introduces")}
_TRIPLE = {"term": RDF.reifies, "spelling": KGP.spelling, **{part: RDF[part] for part in TRIPLE}}
CONFIDENCE = pl.format(f'"{{}}"^^{XSD.double}', "confidence")


def reifiers(triples: pl.DataFrame) -> pl.Series:
    lines = zip(triples["subject"], triples["predicate"], canonical(triples["object"]), strict=True)
    return pl.Series("reifier", [OWN[f"fact:{digest(' '.join(line), 32)}"] for line in lines], pl.String)


def standing_claims(graph: Graph, names: pl.Series, *, with_triples: bool = False) -> pl.DataFrame:
    """The `key`, `reifier`, `run` and `confidence` of each standing claim on one of the reifiers.

    `into` is the graph that holds the triple. `introduces` is the new entity that it describes, if any.
    """
    properties = _STANDING | (_TRIPLE if with_triples else {})
    asked = names.to_frame("reifier") if graph.has_named_graphs else frame([], ("reifier",))
    rows = graph.select("annotations", asked, ["triples"] * with_triples)
    if rows.is_empty():
        return frame([], ("key", "run", "reifier", *properties)).cast({"key": pl.Int64})
    claims = rows.group_by("key", "run").agg(
        pl.col("value").filter(pl.col("property") == iri).first().alias(name) for name, iri in properties.items()
    )
    claims = claims.filter(pl.col("confidence").is_not_null(), pl.col("released").is_null()).sort("key", "run")
    runs = claims["run"].unique()
    targets = graph.select("annotations", runs.to_frame("reifier")).filter(property=KGP.into)
    usual = pl.col("run").replace_strict(
        dict(targets.select("run", "value").rows()), default=None, return_dtype=pl.String
    )
    claims = claims.with_columns(reifier=names.gather(claims["key"]), into=pl.coalesce("into", usual)).drop_nulls(
        "into"
    )
    return _with_triples(claims) if with_triples else claims


def _with_triples(claims: pl.DataFrame) -> pl.DataFrame:
    inner = pl.col("term").str.strip_prefix("<<( ").str.strip_suffix(" )>>").str.splitn(" ", 3)
    claims = claims.with_columns(pl.coalesce(part, inner.struct[n]) for n, part in enumerate(TRIPLE))
    spellings = claims["spelling"].drop_nulls().unique()
    exact = pl.col("spelling").replace(spellings, pl.Series(text_of(spellings), dtype=pl.String))
    return claims.with_columns(object=pl.coalesce(exact, "object"))


def claims_in_view(graph: Graph, triples: pl.DataFrame) -> pl.DataFrame:
    """The standing claims on the triples, in the graphs that are read."""
    is_futile = len(triples) > graph.values_batch and not list_runs(graph)
    claims = standing_claims(graph, reifiers(triples.clear() if is_futile else triples))
    # A default graph can be the union of all graphs, so then every claim counts.
    return claims if None in graph.scope else claims.filter(pl.col("into").is_in(graph.scope))


def without_claimed(graph: Graph, triples: pl.DataFrame) -> pl.DataFrame:
    """Without those that any run has ever claimed."""
    if not (runs := list_runs(graph)):
        return triples
    claimed = graph.select("run_reifiers", frame(((run.iri,) for run in runs), ("run",)))["reifier"]
    return triples.filter(~reifiers(triples).is_in(claimed.implode()))


def claims_of(graph: Graph, run: Run) -> tuple[pl.Series, pl.DataFrame]:
    """The reifiers that a run has claimed, and every run's standing claims on them, with their triples."""
    names = graph.select("run_reifiers", frame([(run.iri,)], ("run",)))["reifier"]
    return names, standing_claims(graph, names, with_triples=True)


def release_quads(claims: pl.DataFrame) -> pl.DataFrame:
    released = pl.repeat(f'"true"^^{XSD.boolean}', pl.len())
    return claims.select(subject="reifier", predicate=pl.lit(KGP.released), object=released, graph="run")


def claim_quads(run: Run, facts: pl.DataFrame) -> pl.DataFrame:
    return facts.select(subject="reifier", predicate=pl.lit(KGP.confidence), object=CONFIDENCE, graph=pl.lit(run.iri))


def reifier_quads(run: Run, facts: pl.DataFrame) -> pl.DataFrame:
    """All but the claim itself, for triples that have a `reifier`, `sources`, `into` and `introduces`."""

    def statements() -> Iterator[tuple[pl.DataFrame, str, pl.Expr]]:
        if run.annotations == "rdf12":
            yield facts, RDF.reifies, pl.format("<<( {} {} {} )>>", *TRIPLE)
        else:
            yield facts, RDF.type, pl.lit(RDF.Statement)
            yield from ((facts, RDF[part], pl.col(part)) for part in TRIPLE)
            # Virtuoso rounds numbers in its answers, and undo needs the exact one.
            typed = facts.filter(pl.col("object").str.contains(r'^".*>$'))
            yield typed, KGP.spelling, pl.lit(pl.Series(map(literal, typed["object"]), dtype=pl.String))
        yield facts.filter(pl.col("into") != (run.graph or KGP.DefaultGraph)), KGP.into, pl.col("into")
        yield facts.drop_nulls("introduces"), KGP.introduces, pl.col("introduces")
        sources = facts.explode("sources").filter(~pl.col("sources").str.starts_with("_:"))
        yield sources, PROV.wasDerivedFrom, pl.col("sources")

    return pl.concat(
        rows.select(subject="reifier", predicate=pl.lit(predicate), object=value, graph=pl.lit(run.iri))
        for rows, predicate, value in statements()
    )
