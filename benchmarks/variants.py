"""Each task as other users might have it: other scores, extractors, batches and graphs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
import pyoxigraph as ox

import kgpop
from benchmarks.inputs import Inputs, read_ntriples
from kgpop.loaders.candidates import read_candidates
from kgpop.shapes.literals import by_value
from kgpop.shapes.terms import NAME, TRIPLE, document
from kgpop.shapes.vocabulary import LABELS, is_bookkeeping

ORIGINAL = "as it is"
NEW_ENTITIES = "http://dbpedia.org/resource/"


@dataclass(frozen=True)
class Variant:
    name: str
    batches: list[Any]
    options: dict[str, Any] = field(default_factory=dict)


def statements_of(path: object) -> pl.DataFrame:
    """As a table that a user could pass."""
    rows = read_candidates(path)
    return rows.select(
        pl.col(TRIPLE).str.strip_prefix(NAME),
        pl.when("scored").then("confidence"),
        pl.col("source").str.strip_chars('"'),
        *("text", "extractor"),
    )


def comparable(triples: pl.DataFrame) -> pl.DataFrame:
    return triples.select(TRIPLE).with_columns(by_value(triples["object"]))


def split(rows: pl.DataFrame, parts: int) -> list[pl.DataFrame]:
    """By source or, where there is none, by subject."""
    part = pl.coalesce("source", "subject").rank("dense") * 7919 % 10007 % parts
    return rows.with_columns(part=part).sort("part", maintain_order=True).partition_by("part", include_key=False)


class Variants:
    def __init__(self, inputs: Inputs, task: str) -> None:
        self._inputs, self._task, self._random = inputs, task, np.random.default_rng(0)
        self.graph, self.gold = (read_ntriples(inputs.data / task / f"{part}.nt.gz") for part in ("kb", "gold"))
        self.truth = comparable(pl.concat([self.graph, self.gold])).unique()
        self.rows = statements_of(inputs.task(task).candidates)
        self._is_scored = self.rows["confidence"].count() > 0
        self._has_iris = self.rows["subject"].str.starts_with("<").all()

    def by_graph(self) -> Iterator[tuple[pl.DataFrame, list[Variant]]]:
        """Each version of the graph, with the candidates for it."""
        yield self.graph, [Variant(ORIGINAL, [self.rows]), *self._of_candidates()]
        store = self._inputs.task(self._task).store
        known = kgpop.populate(store, self.rows, dry_run=True).decisions.filter(decision="known")
        is_label = pl.col("predicate").is_in(LABELS)
        graphs = {
            "thinned graph": pl.concat([self.graph.filter(is_label), self._share(self.graph.filter(~is_label), 0.15)]),
            "none known": self.graph.join(known, on=TRIPLE, how="anti"),
            "most known": pl.concat([self.graph, self._share(self.gold, 0.6)]),
        }
        for name, graph in graphs.items():
            variants = [Variant(name, [self.rows]), Variant(f"{name}, tenths", split(self.rows, 10)[:2])]
            variants += [Variant(f"{name}, no scores", [self._unscored(0.3)])] * self._is_scored
            variants += [Variant(f"{name}, worse extractor", [self._worse()])] * self._has_iris
            yield graph, variants

    def _of_candidates(self) -> Iterator[Variant]:
        rows = self.rows
        yield Variant("tenths", split(rows, 10)[:3])
        yield Variant("hundredths", split(rows, 100)[:20])
        yield Variant("random scores", [self.randomly_scored(self._unscored(0.3))])
        yield Variant("wild scores", [self.randomly_scored(self._unscored(0.3), 0)])
        if self._is_scored:
            yield Variant("no scores, low cut", [self._unscored(0.2)])
            yield Variant("no scores, high cut", [self._unscored(0.8)])
            yield Variant("high cut", [rows.filter(pl.col("confidence") >= 0.7)])
        if (extractors := rows["extractor"].drop_nulls().unique().sort()).len() > 1:
            yield Variant("one extractor", [rows.filter(extractor=name) for name in extractors])
        if self._is_scored and rows["source"].count():
            yield Variant("sampled answers", [self._sampled(rows, 1)])
            yield Variant("sampled answers of two", [self._sampled(rows, 2)])
            yield Variant("no scores, no sources", [self._unscored(0.4).drop("source")])
        if self._has_iris:
            yield Variant("better extractor", [self._without(self._unscored(0.5), 0.7, true=False)])
            yield Variant("worse extractor", [self._worse()])
        if rows["text"].count():
            yield Variant("no text", [rows.drop("text")])
            yield Variant("new entities", [rows], {"new_entities": NEW_ENTITIES})
        if (sentences := self._inputs.data / self._task / "sentences.jsonl.gz").exists():
            yield from self._of_sentences(sentences)

    def _of_sentences(self, sentences: Any) -> Iterator[Variant]:
        texts = pl.read_ndjson(sentences).select(source=pl.format("<{}>", "id"), text="text")
        rows, unscored = (one.drop("text").join(texts, on="source") for one in (self.rows, self._unscored(0.2)))
        yield Variant("with text", [rows])
        yield Variant("with text, sampled answers of two", split(self._sampled(rows, 2), 10)[:3])
        # A language model also states what its text does not.
        invented = self._share(unscored, 0.5).with_columns(pl.col("object").shuffle(0).over("predicate"))
        yield Variant("with text, no scores, inventions", split(pl.concat([unscored, invented]), 10)[:3])
        yield Variant("mentions", [sentences.with_name("mentions.ttl.gz")])
        yield Variant("extracted", [self._inputs.extracted(self._task)])

    def randomly_scored(self, rows: pl.DataFrame, least: float = 0.85) -> pl.DataFrame:
        return rows.with_columns(confidence=self._random.uniform(least, 1, len(rows)).round(3))

    def unrelated(self, size: int) -> pl.DataFrame:
        """Statements like the task's, about entities that neither it nor its graph has."""
        rows, number = self.rows.sample(size, with_replacement=True, seed=0), pl.int_range(size)
        ends = {end: pl.format(f"<urn:unrelated:{end}:{{}}>", number) for end in ("subject", "object")}
        return rows.drop("text").with_columns(**ends, source=pl.col("source") + pl.format("'{}", number))

    def known(self, size: int) -> pl.DataFrame:
        """Facts of the graph, as the task's extractor would state them if it were sure."""
        facts = self.graph.filter(~pl.col("predicate").map_elements(is_bookkeeping, pl.Boolean)).sample(size, seed=0)
        rows = facts.with_columns(
            source=pl.lit(self.rows["source"][0], pl.String) + pl.format("'{}", pl.int_range(size)),
            extractor=pl.lit(self.rows["extractor"][0], pl.String),
        )
        return self.randomly_scored(rows) if self._is_scored else rows

    def _unscored(self, cut: float) -> pl.DataFrame:
        return self.rows.filter(pl.col("confidence").fill_null(1) >= cut).drop("confidence")

    def _sampled(self, rows: pl.DataFrame, extractors: int) -> pl.DataFrame:
        """Answers drawn by the scores, as a language model draws them. The extractors share their blind spots."""
        chance = rows["confidence"].sqrt().to_numpy() * (rows["confidence"].to_numpy() >= 0.2)
        drawn = (rows.filter(self._random.random(len(rows)) < chance) for _ in range(extractors))
        return pl.concat(one.drop("confidence").with_columns(extractor=pl.lit(f"e{n}")) for n, one in enumerate(drawn))

    def _worse(self) -> pl.DataFrame:
        return self._without(self._unscored(0.4), 0.6, true=True)

    def _share(self, rows: pl.DataFrame, share: float) -> pl.DataFrame:
        return rows.filter(self._random.random(len(rows)) < share)

    def _without(self, rows: pl.DataFrame, share: float, *, true: bool) -> pl.DataFrame:
        """Without a share of the true triples, or of the false ones."""
        triples = rows.select(TRIPLE).unique(maintain_order=True)
        kind = triples.join(self.truth, on=TRIPLE, how="semi" if true else "anti", maintain_order="left")
        return rows.join(self._share(kind, share), on=TRIPLE, how="anti", maintain_order="left")


def store_of(triples: pl.DataFrame) -> ox.Store:
    store = ox.Store()
    store.bulk_load(document(triples), ox.RdfFormat.N_TRIPLES)
    return store
