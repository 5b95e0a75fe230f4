"""Candidates as RDF: RDF 1.2 reifiers in any spelling, the older RDF-star, and classic reification."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyoxigraph as ox

from kgpop.loaders.fields import CONFIDENCE_NAMES
from kgpop.loaders.rdf import naming_errors, open_rdf
from kgpop.loaders.statements import checked_terms
from kgpop.loaders.streams import Source
from kgpop.shapes.columns import mapped
from kgpop.shapes.literals import Literal
from kgpop.shapes.terms import TRIPLE, chunks, frame, local_name, triples_of, written
from kgpop.shapes.vocabulary import ITSRDF, KGP, PROV, RDF

_SOURCES = (PROV.wasDerivedFrom, PROV.hadPrimarySource, "<http://purl.org/dc/terms/source>")
_CLASSIC = dict(zip(TRIPLE, (RDF.subject, RDF.predicate, RDF.object), strict=True))
_WITHOUT_GRAPH = r'^("(?:[^"\\]|\\.)*"\S*|<<\(.*\)>>|\S+)'


def read(source: Source, format: str | None) -> pl.DataFrame:
    triples = _triples(source, format)
    predicate = pl.col("predicate")
    reified = _reified(triples, source)
    about = triples.filter(predicate != RDF.reifies)

    def annotation(name: str, predicates: list[str]) -> pl.DataFrame:
        return about.filter(predicate.is_in(predicates)).select(
            pl.col("subject").alias("reifier"), pl.col("object").alias(name)
        )

    scores = annotation("confidence", _confidence_properties(source, about, reified))
    statements = reified.join(scores, on="reifier", how="left", maintain_order="left").join(
        annotation("source", list(_SOURCES)), on="reifier", how="left", maintain_order="left"
    )
    statements = _with_details(statements, about)
    # The annotation syntax also asserts its triple. Any other plain triple is a candidate with no score.
    plain = about.filter(predicate != KGP.text).join(reified, left_on="subject", right_on="reifier", how="anti")
    if len(plain):
        plain = plain.join(reified, on=TRIPLE, how="anti")
        for described in ("source", "extractor"):
            plain = plain.join(statements, left_on="subject", right_on=described, how="anti")
    rows = pl.concat([_rejoined(statements).drop("reifier"), plain], how="diagonal")
    rows = rows.with_columns(mapped(rows["text"], _text), mapped(rows["extractor"], _text))
    # Checking each distinct term once is faster than letting the parser check every occurrence.
    return checked_terms(rows, (*TRIPLE, "source"))


def _with_details(statements: pl.DataFrame, about: pl.DataFrame) -> pl.DataFrame:
    """The text is the reifier's own, or its source's."""
    texts, extractors = (
        about.filter(predicate=link).unique("subject", keep="first", maintain_order=True)
        for link in (KGP.text, PROV.wasAttributedTo)
    )

    def of(column: str, values: pl.DataFrame) -> pl.Expr:
        found = pl.col(column).replace_strict(values["subject"], values["object"], default=None, return_dtype=pl.String)
        return found if len(values) else pl.lit(None, pl.String)

    return statements.with_columns(
        text=pl.coalesce(of("reifier", texts), of("source", texts)), extractor=of("reifier", extractors)
    )


def _text(term: str) -> str:
    return Literal.parse(term).text if term.startswith('"') else term.strip("<>")


def _refuse(source: Source, bad: pl.DataFrame, cause: str) -> None:
    if len(bad):
        raise source.error(f"{cause}, in {written(bad.row(0))}")


def _triples(source: Source, format: str | None) -> pl.DataFrame:
    syntax = open_rdf(source, format)
    # The older N-Triples-star is no longer N-Triples, but it is Turtle.
    syntax = ox.RdfFormat.TURTLE if syntax == ox.RdfFormat.N_TRIPLES else syntax

    def columns(chunk: bytes) -> pl.DataFrame:
        triples = triples_of(chunk)
        return (
            triples.with_columns(pl.col("object").str.extract(_WITHOUT_GRAPH)) if syntax.supports_datasets else triples
        )

    with naming_errors(source), ThreadPoolExecutor(1) as splitter:
        parts = list(splitter.map(columns, chunks(ox.parse(source.stream, syntax, lenient=True))))
    return pl.concat([frame([]), *parts])


def _reified(triples: pl.DataFrame, source: Source) -> pl.DataFrame:
    """Each reifier with the subject, predicate and object that it stands for."""
    reifies = triples.filter(pl.col("predicate") == RDF.reifies)
    _refuse(source, reifies.filter(~pl.col("object").str.starts_with("<<(")), "rdf:reifies needs a triple term")
    inner = pl.col("object").str.strip_prefix("<<( ").str.strip_suffix(" )>>").str.splitn(" ", 3)
    modern = reifies.select(pl.col("subject").alias("reifier"), inner.struct.rename_fields(TRIPLE).struct.unnest())
    parts = triples.filter(pl.col("predicate").is_in(list(_CLASSIC.values()))).unique(maintain_order=True)
    counts = pl.len().over("subject"), pl.col("predicate").n_unique().over("subject")
    cause = "a statement needs one each of rdf:subject, rdf:predicate and rdf:object"
    _refuse(source, parts.filter((counts[0] != 3) | (counts[1] != 3)), cause)
    classic = parts.group_by(reifier="subject", maintain_order=True).agg(
        pl.col("object").filter(pl.col("predicate") == link).first().alias(name) for name, link in _CLASSIC.items()
    )
    return pl.concat([modern, classic])


def _confidence_properties(source: Source, about: pl.DataFrame, reified: pl.DataFrame) -> list[str]:
    """kgp:confidence, and the user's own property if one has the best of the usual names for it."""
    used = about["predicate"].unique().sort()
    own = [name for name in used if name != KGP.confidence and local_name(name).lower() in CONFIDENCE_NAMES]
    if own:
        scored = about.filter(pl.col("predicate") == KGP.confidence)["subject"]
        unscored = reified.filter(~pl.col("reifier").is_in(scored.implode()))["reifier"]
        on_reifiers = about.filter(pl.col("subject").is_in(unscored.implode()))["predicate"].unique()
        own = [name for name in own if name in on_reifiers]
    if len(own) > 1:
        raise source.error(f"either of {' and '.join(own[:2])} could be the confidence; use kgp:confidence")
    return [KGP.confidence, ITSRDF.taConfidence, *own]


def _rejoined(statements: pl.DataFrame) -> pl.DataFrame:
    """A confidence and a source that are written apart get a reifier each. Put them together again."""
    unscored = pl.col("confidence").is_null()
    if not statements["confidence"].has_nulls():
        return statements
    scored = statements.filter(~unscored)
    # With several of each for one triple, the order in the file is all that pairs them.
    turn = pl.int_range(pl.len()).over(*TRIPLE, pl.col("source").is_null()).alias("turn")
    sources = statements.filter(unscored).drop_nulls("source").select(*TRIPLE, turn, stray="source", stray_text="text")
    paired = scored.with_columns(turn).join(sources, on=[*TRIPLE, "turn"], how="left", maintain_order="left")
    paired = paired.with_columns(pl.coalesce("source", "stray"), pl.coalesce("text", "stray_text")).drop(
        "turn", "stray", "stray_text"
    )
    return pl.concat([paired, statements.filter(unscored).join(scored, on=TRIPLE, how="anti")])
