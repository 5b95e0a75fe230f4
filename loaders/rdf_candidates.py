"""Candidates as RDF: RDF 1.2 reifiers in any spelling, the older RDF-star, and classic reification."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyoxigraph as ox

from kgpop.loaders.fields import CONFIDENCE_NAMES
from kgpop.loaders.rdf import naming_errors, open_rdf
from kgpop.loaders.statements import checked_terms
from kgpop.loaders.streams import Source
from kgpop.shapes.columns import interned, mapped, nulls, with_columns
from kgpop.shapes.literals import Literal
from kgpop.shapes.terms import TRIPLE, chunks, frame, local_name, triples_of, written
from kgpop.shapes.vocabulary import ITSRDF, KGP, PROV, RDF

_SOURCES = (PROV.wasDerivedFrom, PROV.hadPrimarySource, "<http://purl.org/dc/terms/source>")
_CLASSIC = dict(zip(TRIPLE, (RDF.subject, RDF.predicate, RDF.object), strict=True))
_WITHOUT_GRAPH = r'^("(?:[^"\\]|\\.)*"\S*|<<\(.*\)>>|\S+)'


def read(source: Source, format: str | None) -> pl.DataFrame:
    reified, about = _parsed(source, format)
    reified, predicate = pl.concat([reified, _classic(about, source)]), pl.col("predicate")

    def annotation(name: str, predicates: list[str]) -> pl.DataFrame:
        return (
            about.select("key", "predicate", pl.col("object").alias(name))
            .filter(predicate.is_in(predicates))
            .drop("predicate")
        )

    statements = reified
    for name, links in (("confidence", _confidence_properties(source, about, reified)), ("source", list(_SOURCES))):
        statements = statements.join(annotation(name, links), on="key", how="left", maintain_order="left")
    statements = _with_details(statements, about)
    # The annotation syntax also asserts its triple. Any other plain triple is a candidate with no score.
    plain = about.filter(pl.col("subject").is_not_null(), predicate != KGP.text).join(reified, on="key", how="anti")
    if len(plain):
        plain = plain.join(reified, on=TRIPLE, how="anti")
        for described in ("source", "extractor"):
            plain = plain.join(statements, left_on="subject", right_on=described, how="anti")
    rows = _rejoined(statements)
    rows = (pl.concat([rows, plain], how="diagonal") if len(plain) else rows).drop("key")
    rows = with_columns(rows, text=mapped(rows["text"], _text), extractor=mapped(rows["extractor"], _text))
    # Checking each distinct term once is faster than letting the parser check every occurrence.
    return checked_terms(rows, (*TRIPLE, "source"))


def _with_details(statements: pl.DataFrame, about: pl.DataFrame) -> pl.DataFrame:
    """The text is the reifier's own, or its source's."""
    texts, extractors = (
        about.filter(predicate=link).unique("key", keep="first", maintain_order=True)
        for link in (KGP.text, PROV.wasAttributedTo)
    )

    def of(keys: pl.Series, values: pl.DataFrame) -> pl.Series:
        return keys.replace_strict(values["key"], values["object"], default=None, return_dtype=pl.String)

    keys, text = statements["key"], nulls(len(statements))
    extractor = of(keys, extractors) if len(extractors) else text
    text = of(keys, texts).fill_null(of(statements["source"].hash(), texts)) if len(texts) else text
    return with_columns(statements, text=text, extractor=extractor)


def _text(term: str) -> str:
    return Literal.parse(term).text if term.startswith('"') else term.strip("<>")


def _refuse(source: Source, bad: pl.DataFrame, cause: str) -> None:
    if len(bad):
        raise source.error(f"{cause}, in {written(bad.select(TRIPLE).row(0))}")


def _parsed(source: Source, format: str | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The triple that each reifier stands for, and all other triples. A `key` is the hash of a reifier or a subject."""
    syntax = open_rdf(source, format)
    # The older N-Triples-star is no longer N-Triples, but it is Turtle.
    syntax = ox.RdfFormat.TURTLE if syntax == ox.RdfFormat.N_TRIPLES else syntax

    def split(chunk: bytes) -> tuple[pl.DataFrame, pl.DataFrame]:
        triples = triples_of(chunk)
        if syntax.supports_datasets:
            triples = triples.with_columns(pl.col("object").str.extract(_WITHOUT_GRAPH))
        return _split(triples, source)

    with naming_errors(source), ThreadPoolExecutor(1) as splitter:
        parts = list(splitter.map(split, chunks(ox.parse(source.stream, syntax, lenient=True))))
    reified, about = zip(*parts or [_split(frame([]), source)], strict=True)
    return pl.concat(reified), pl.concat(about)


def _split(triples: pl.DataFrame, source: Source) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Most of a file's text is reifiers and repeated terms, and neither is kept."""
    triples, is_reifying = triples.with_columns(key=pl.col("subject").hash()), triples["predicate"] == RDF.reifies
    reifies, about = triples.filter(is_reifying), triples.filter(~is_reifying)
    _refuse(source, reifies.filter(~pl.col("object").str.starts_with("<<(")), "rdf:reifies needs a triple term")
    inner = pl.col("object").str.strip_prefix("<<( ").str.strip_suffix(" )>>").str.splitn(" ", 3)
    reified = reifies.select(inner.struct.rename_fields(TRIPLE).struct.unnest(), "key")
    about = about.with_columns(subject=pl.when(~pl.col("key").is_in(reified["key"].implode())).then("subject"))
    return _interned(reified), _interned(about)


def _interned(triples: pl.DataFrame) -> pl.DataFrame:
    terms, size = interned(pl.concat([triples[part] for part in TRIPLE])), len(triples)
    return with_columns(triples, **{part: terms.slice(n * size, size) for n, part in enumerate(TRIPLE)})


def _classic(about: pl.DataFrame, source: Source) -> pl.DataFrame:
    parts = about.filter(pl.col("predicate").is_in(list(_CLASSIC.values()))).unique(maintain_order=True)
    counts = pl.len().over("key"), pl.col("predicate").n_unique().over("key")
    cause = "a statement needs one each of rdf:subject, rdf:predicate and rdf:object"
    _refuse(source, parts.filter((counts[0] != 3) | (counts[1] != 3)), cause)
    classic = parts.group_by("key", maintain_order=True).agg(
        pl.col("object").filter(pl.col("predicate") == link).first().alias(name) for name, link in _CLASSIC.items()
    )
    return classic.select(*TRIPLE, "key")


def _confidence_properties(source: Source, about: pl.DataFrame, reified: pl.DataFrame) -> list[str]:
    """kgp:confidence, and the user's own property if one has the best of the usual names for it."""
    used = about["predicate"].unique().sort()
    own = [name for name in used if name != KGP.confidence and local_name(name).lower() in CONFIDENCE_NAMES]
    if own:
        scored = about.filter(pl.col("predicate") == KGP.confidence)["key"]
        unscored = reified.filter(~pl.col("key").is_in(scored.implode()))["key"]
        on_reifiers = about.filter(pl.col("key").is_in(unscored.implode()))["predicate"].unique()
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
