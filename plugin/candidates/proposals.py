"""The statements of a batch once their names are resolved, and before their mentions are linked."""

import hashlib
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl

from kgpop.candidates.finder import MOST_NAMESAKES
from kgpop.errors import InputError
from kgpop.loaders.statements import IS_MENTION_TYPE
from kgpop.selection.joint import Links, Mentions
from kgpop.shapes.arrays import Ints, numbered, parts, stable_order
from kgpop.shapes.columns import distinct, positions, with_columns
from kgpop.shapes.numbering import Numbering
from kgpop.shapes.terms import TRIPLE
from kgpop.shapes.vocabulary import ITSRDF

MOST_READINGS = 30_000_000
IS_USABLE = pl.col("problem").is_null()
_IS_LINK = pl.col("predicate") == ITSRDF.taIdentRef
_IS_BLANK = pl.col("subject", "object").str.starts_with("_:")


class Origin(IntEnum):
    """Why a statement is in a batch. Only a triple with one of the first two is decided on."""

    NEW = 0
    LABELLED = 1
    """An earlier one, whose triple has a verdict now."""
    EARLIER = 2
    EXAMPLE = 3
    """It stands for a labelled triple that nobody has stated."""
    FACT = 4
    """It stands for a fact of the graph that is labelled wrong."""


@dataclass(frozen=True)
class Proposals:
    statements: pl.DataFrame
    """Relations. A statement that can never be written has its `problem`."""
    links: pl.DataFrame
    mentions: pl.Series
    given_name: str = ""

    @classmethod
    def split(cls, rows: pl.DataFrame) -> "Proposals":
        """A node that has links or the type kgp:Mention is a mention, and so is a blank node."""
        rows = with_columns(rows, origin=pl.Series(np.full(len(rows), Origin.NEW, dtype=np.int8)))
        about_mentions = rows.filter(_IS_LINK | IS_MENTION_TYPE | pl.any_horizontal(_IS_BLANK))
        if about_mentions.is_empty():
            return cls(rows, about_mentions, about_mentions["subject"])
        ends = pl.concat([about_mentions["subject"], about_mentions["object"]])
        declared = about_mentions.filter(_IS_LINK | IS_MENTION_TYPE)["subject"]
        mentions = pl.concat([declared, ends.filter(ends.str.starts_with("_:"))]).unique().sort()
        to_entity = pl.col("object").str.starts_with("<") & ~pl.col("object").is_in(mentions.implode())
        links = about_mentions.filter(_IS_LINK & to_entity & IS_USABLE)
        links = links.group_by("subject", "object").agg(pl.max("confidence")).sort("subject", "object")
        # The readings of a pair grow with the square of this. Links that tie for the last place all go.
        links = links.filter(pl.col("confidence").rank("max", descending=True).over("subject") <= MOST_NAMESAKES)
        return cls(rows.filter(~_IS_LINK & ~IS_MENTION_TYPE).sort(*TRIPLE, "confidence", "source"), links, mentions)

    @cached_property
    def usable(self) -> pl.DataFrame:
        return self.statements.filter(IS_USABLE) if self.statements["problem"].count() else self.statements

    @cached_property
    def relations(self) -> set[str]:
        return set(distinct(self.usable["predicate"]).to_list())

    def meant(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One row for each triple that a row may mean."""
        links = self.links.select(mention="subject", entity="object")
        for end in ("subject", "object") if len(links) else ():
            rows = rows.join(links, left_on=end, right_on="mention", how="left")
            rows = rows.with_columns(pl.coalesce("entity", end).alias(end)).drop("entity")
        return rows

    @cached_property
    def meanings(self) -> pl.DataFrame:
        return self.meant(self.usable.select(TRIPLE)).unique()

    @cached_property
    def name(self) -> str:
        """The same for the same new statements, in any order. A blank node's label is made up by the parser."""
        if self.given_name:
            return self.given_name
        rows = self.usable
        if len(self.links):  # one entity stands for each mention
            first = self.links.unique("subject", keep="first")
            rows = rows.with_columns(pl.col("subject", "object").replace(first["subject"], first["object"]))
        source = pl.when(~pl.col("source").str.starts_with("_:")).then("source")
        rest = rows.select(rest=pl.concat_str("confidence", source, "extractor", separator=" ", ignore_nulls=True))
        return _digest_of_lines(rows.select(TRIPLE).hstack(rest))

    @property
    def is_bare(self) -> bool:
        return bool(len(rows := self.usable)) and not (
            rows["scored"].any() or rows["text"].count() or rows["extractor"].count()
        )

    def plus(self, rows: pl.DataFrame, origin: Origin) -> "Proposals":
        if rows.is_empty():
            return self
        defaults = {name: value for name, value in (("scored", False), ("input", 0)) if name not in rows.columns}
        rows = rows.with_columns(origin=int(origin), **defaults)
        return replace(
            self, statements=pl.concat([self.statements, rows], how="diagonal_relaxed"), given_name=self.name
        )

    def nodes(self) -> pl.Series:
        ends = pl.concat([self.usable["subject"], self.usable["object"], self.links["object"]])
        return ends.filter(~ends.is_in(self.mentions.implode())) if len(self.mentions) else ends

    def numbered(self, numbering: Numbering) -> Mentions:
        """The usable statements. The nodes are mentions of themselves, and the real ones come after them."""
        rows, nodes = self.usable, np.arange(len(numbering.nodes))
        ends = pl.concat([rows["subject"], rows["object"], self.links["subject"], self.links["object"]])
        numbers = positions(ends, pl.concat([numbering.nodes, self.mentions]))
        subject, value, mention, entity = np.split(numbers, np.cumsum([len(rows), len(rows), len(self.links)]))
        links = Links(
            np.append(nodes, mention),
            np.append(nodes, entity),
            np.append(np.ones(len(nodes)), self.links["confidence"].to_numpy()),
            np.arange(len(nodes) + len(mention)) < len(nodes),
        )
        choices = np.bincount(links.mention, minlength=len(nodes) + len(self.mentions))
        if len(mention) and max(choices[subject] @ choices[value], choices @ choices) > MOST_READINGS:
            raise InputError(f"the links give over {MOST_READINGS:,} readings; keep fewer links for each mention")
        relation, scores = numbering.relation_numbers(rows["predicate"]), rows["confidence"].to_numpy()
        return Mentions(subject, relation, value, scores, _sentence_numbers(rows["source"]), links, numbering.entities)


def _digest_of_lines(rows: pl.DataFrame) -> str:
    """Of the distinct rows as lines, sorted. Long lines that begin alike sort far faster by their terms' ranks."""
    rank, example = numbered(*(positions(rows[part], distinct(rows[part])) for part in TRIPLE))
    order, hashed = stable_order(rank), hashlib.sha256()
    for some in parts(len(example)):
        own = order[slice(*np.searchsorted(rank, [some.start, some.stop], sorter=order))]
        lines = with_columns(rows[own], rank=pl.Series(rank[own])).sort("rank", "rest")
        is_new = (np.diff(rank[own], prepend=-1) > 0) | lines["rest"].ne_missing(lines["rest"].shift()).to_numpy()
        text = lines.filter(is_new).select(pl.concat_str(rows.columns, separator=" ")).to_series()
        hashed.update(b"\n" * bool(some.start) + text.str.join("\n").cast(pl.Binary)[0])
    return hashed.hexdigest()[:16]


def _sentence_numbers(sources: pl.Series) -> Ints:
    """The same number for the same source, and a negative one of its own for each row that has none."""
    number = positions(sources, distinct(sources))
    return np.where(number < 0, -1 - np.arange(len(number)), number)
