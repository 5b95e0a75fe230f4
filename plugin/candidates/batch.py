"""The candidates of one call, numbered once, with their statements."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgpop.candidates.proposals import IS_USABLE, Origin, Proposals
from kgpop.selection.joint import Links, Mentions
from kgpop.shapes.arrays import Floats, Ints, Mask, grouped_order, runs
from kgpop.shapes.columns import gathered, nulls, take, with_columns
from kgpop.shapes.numbering import Numbering
from kgpop.shapes.spilling import spilled
from kgpop.shapes.terms import TRIPLE
from kgpop.shapes.triples import Triples


@dataclass(frozen=True)
class Linking:
    links: Links
    """The chosen ones."""
    belief: Floats
    """The probability of each."""

    @classmethod
    def fixed(cls, mentions: Mentions) -> "Linking":
        """For statements that are all about entities."""
        return cls(mentions.links, mentions.links.score)


@dataclass(frozen=True)
class Statements:
    """One row for each time that a candidate was stated, in the order of the candidates."""

    candidate: Ints
    sentence: Ints
    """A statement with no source is a sentence of its own, with a negative number."""
    score: Floats
    scored: Mask
    """False where the score is only a default."""
    link_score: Floats
    """The product of the linker's scores for both ends; 1 for a statement about entities."""
    link_belief: Floats
    """The same for kgpop's own belief in the links."""


@dataclass(frozen=True)
class Batch:
    numbering: Numbering
    triples: Triples
    """The distinct candidates, in sorted order."""
    statements: Statements
    rows: pl.DataFrame
    """The same statements less their terms: the `source`, `text`, `extractor`, `input` and `links` of each."""
    unusable: pl.DataFrame
    """The statements that can never be written, with their `problem`."""
    linking: Linking
    name: str
    """The same for the same new statements, in any order."""

    @classmethod
    def of(cls, proposals: Proposals, numbering: Numbering, mentions: Mentions, linking: Linking) -> "Batch":
        name, link = proposals.name, np.full(len(numbering.nodes) + len(proposals.mentions), -1)
        link[linking.links.mention] = np.arange(len(linking.belief))
        is_linked = (link[mentions.subject] >= 0) & (link[mentions.object] >= 0)
        subject, value = link[mentions.subject[is_linked]], link[mentions.object[is_linked]]
        node, score = linking.links.node, mentions.score[is_linked]
        triples, candidate = Triples(
            node[subject], mentions.relation[is_linked], node[value], numbering.entities
        ).distinct()

        described = _with_entities(proposals, numbering, linking)
        has_problems = described["problem"].count() > 0
        rows, unusable = (
            (described.filter(IS_USABLE), described.filter(~IS_USABLE))
            if has_problems
            else (described, described.clear())
        )
        order = grouped_order(candidate, score)
        columns = (
            *(candidate, mentions.sentence[is_linked], score, rows["scored"].to_numpy()),
            *(by_link[subject] * by_link[value] for by_link in (linking.links.score, linking.belief)),
        )
        statements, rows = (
            Statements(*(spilled(column[order]) for column in columns)),
            gathered(rows.drop(TRIPLE), order),
        )
        return cls(numbering, spilled(triples), statements, rows, unusable, linking, name)

    def __len__(self) -> int:
        return len(self.triples)

    @cached_property
    def origin(self) -> Ints:
        """For each candidate, the first among its statements'."""
        origin = np.full(len(self), max(Origin), dtype=np.int8)
        np.minimum.at(origin, self.statements.candidate, self.rows["origin"].to_numpy())
        return origin

    @cached_property
    def is_asked(self) -> Mask:
        """The others are there only for what they say about these."""
        return self.origin <= Origin.LABELLED

    @cached_property
    def values(self) -> pl.DataFrame:
        """The candidates as terms, with one spelling for each literal value."""
        return self.numbering.decode(self.triples)

    def stated(self, rows: Ints) -> pl.DataFrame:
        """Some of the `rows`, with their terms."""
        return self.numbering.decode(self.triples[self.statements.candidate[rows]]).hstack(gathered(self.rows, rows))

    def terms(self, candidates: Ints) -> pl.DataFrame:
        """Some candidates as they would be written."""
        values = self.numbering.decode(self.triples[candidates])
        if self._spellings is None:
            return values
        return with_columns(values, object=take(self._spellings, candidates).fill_null(values["object"]))

    @cached_property
    def _spellings(self) -> pl.Series | None:
        if not self.rows["spelling"].count():
            return None
        by_candidate = self.rows.select("spelling").group_by(pl.Series(self.statements.candidate), maintain_order=True)
        return by_candidate.min()["spelling"]

    def origins(self, candidates: Ints) -> pl.DataFrame:
        """The `sources`, the `extractor`s, one `text` and some `links` of some candidates."""
        starts, ends = (np.searchsorted(self.statements.candidate, candidates, side) for side in ("left", "right"))
        candidate, rows = runs(starts, ends - starts)
        said = gathered(self.rows.select("source", "confidence", "links", "text", "extractor"), rows)
        if len(said) == len(candidates):
            return said.select("links", "text", "extractor", sources=pl.concat_list("source").list.drop_nulls())
        return _by_candidate(with_columns(said, candidate=pl.Series(candidate))).drop("candidate")


def _by_candidate(rows: pl.DataFrame) -> pl.DataFrame:
    """The text is that of the statement with the best score."""
    extractors = pl.col("extractor").drop_nulls().unique().sort().str.join("; ").replace("", None)
    best_text = pl.col("text").sort_by(pl.col("text").is_null(), -pl.col("confidence"), "text").first()
    details = [
        one if rows[name].count() else pl.first(name) for name, one in (("text", best_text), ("extractor", extractors))
    ]
    sources = pl.col("source").drop_nulls().unique(maintain_order=True)
    by_candidate = rows.sort("candidate", "source").group_by("candidate", maintain_order=True)
    return by_candidate.agg(pl.min("links"), *details, sources=sources)


def _with_entities(proposals: Proposals, numbering: Numbering, linking: Linking) -> pl.DataFrame:
    """The statements with each mention replaced by its entity, or with a `problem` if it has none."""
    rows = with_columns(proposals.statements, links=nulls(len(proposals.statements)))
    if proposals.mentions.is_empty():
        return rows
    made = linking.links[~linking.links.fixed]
    mention, entity = proposals.mentions.gather(made.mention - len(numbering.nodes)), numbering.nodes.gather(made.node)
    chosen = pl.DataFrame({"mention": mention, "entity": entity})
    for end in ("subject", "object"):
        unlinked = pl.col(end).is_in(proposals.mentions.implode()) & pl.col("entity").is_null()
        has_links = pl.col(end).is_in(proposals.links["subject"].implode())
        why = pl.when(has_links).then(pl.lit("could be any of several entities")).otherwise(pl.lit("has no entity"))
        link = pl.format("{} = {}", end, "entity")
        rows = rows.join(chosen, left_on=end, right_on="mention", how="left", maintain_order="left")
        rows = rows.with_columns(
            pl.coalesce("entity", end).alias(end),
            links=pl.concat_str("links", link, separator="; ", ignore_nulls=True).replace("", None),
            problem=pl.coalesce("problem", pl.when(unlinked).then(pl.format(f"unlinked: its {end} {{}}", why))),
            failure=pl.coalesce("failure", pl.when(unlinked).then(pl.lit("names"))),
        ).drop("entity")
    return rows
