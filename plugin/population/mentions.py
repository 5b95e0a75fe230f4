"""Statements about mentions: to integer arrays, and back to statements about the chosen entities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgpop.arrays import Ints, numbered
from kgpop.errors import InputError
from kgpop.inference.joint import Links, Mentions
from kgpop.loaders.statements import IS_MENTION_TYPE
from kgpop.population.encoding import Encoding, sentence_numbers
from kgpop.population.linking import Linking
from kgpop.shapes.terms import TRIPLE, positions
from kgpop.shapes.vocabulary import ITSRDF

MOST_READINGS = 30_000_000
IS_USABLE = pl.col("problem").is_null()


@dataclass(frozen=True)
class Input:
    statements: pl.DataFrame
    """Relations. A statement that can never be written has its `problem`."""
    links: pl.DataFrame
    mentions: pl.Series

    @classmethod
    def split(cls, rows: pl.DataFrame) -> "Input":
        """A node that has links or the type kgp:Mention is a mention, and so is a blank node."""
        is_link = pl.col("predicate") == ITSRDF.taIdentRef
        statements = rows.filter(~is_link & ~IS_MENTION_TYPE)
        blank = [rows[end].filter(rows[end].str.starts_with("_:")) for end in ("subject", "object")]
        mentions = pl.concat([rows.filter(is_link | IS_MENTION_TYPE)["subject"], *blank]).unique().sort()
        to_entity = pl.col("object").str.starts_with("<") & ~pl.col("object").is_in(mentions.implode())
        links = rows.filter(is_link & to_entity & IS_USABLE)
        links = links.group_by("subject", "object").agg(pl.max("confidence")).sort("subject", "object")
        return cls(statements.sort(*TRIPLE, "confidence", "source") if len(links) else statements, links, mentions)

    @cached_property
    def usable(self) -> pl.DataFrame:
        return self.statements.filter(IS_USABLE)

    def nodes(self) -> pl.Series:
        ends = pl.concat([self.usable["subject"], self.usable["object"], self.links["object"]])
        return ends.filter(~ends.is_in(self.mentions.implode())) if len(self.mentions) else ends

    def encode(self, encoding: Encoding) -> Mentions:
        nodes, rows = len(encoding.nodes), self.usable

        def mention(terms: pl.Series) -> Ints:
            number = positions(terms, self.mentions).to_numpy()
            return np.where(number >= 0, nodes + number, encoding.node_numbers(terms))

        subject, value, own = mention(rows["subject"]), mention(rows["object"]), np.arange(nodes)
        links = Links(
            np.append(own, mention(self.links["subject"])),
            np.append(own, encoding.node_numbers(self.links["object"])),
            np.append(np.ones(nodes), self.links["confidence"].to_numpy()),
            np.arange(nodes + len(self.links)) < nodes,
        )
        choices = np.bincount(links.mention, minlength=nodes + len(self.mentions))
        if max(choices[subject] @ choices[value], choices @ choices) > MOST_READINGS:
            raise InputError(f"the links give over {MOST_READINGS:,} readings; keep fewer links for each mention")
        # Without a source, the relations of one mention pair are still rivals: a mention is in one sentence.
        implied = rows["source"].is_null().to_numpy() & (np.maximum(subject, value) >= nodes)
        pair, _ = numbered(subject, value, np.where(implied, rows.height, sentence_numbers(rows["source"])))
        relation = encoding.relation_numbers(rows["predicate"])
        return Mentions(subject, relation, value, rows["confidence"].to_numpy(), pair, links, encoding.entities)

    def linked(self, encoding: Encoding, linking: Linking | None) -> pl.DataFrame:
        """The statements with each mention replaced by its entity, and the score and belief of their links."""
        made = np.flatnonzero(~linking.links.fixed) if linking else np.arange(0)
        chosen = pl.DataFrame(
            {
                "mention": self.mentions.gather(linking.links.mention[made] - len(encoding.nodes)),
                "entity": encoding.nodes.gather(linking.links.node[made]),
                "score": linking.links.score[made],
                "belief": linking.belief[made],
            }
            if linking
            else None,
            schema={"mention": pl.String, "entity": pl.String, "score": pl.Float64, "belief": pl.Float64},
        )
        rows = self.statements.with_columns(link_score=1.0, link_belief=1.0, links=pl.lit(None, pl.String))
        for end in ("subject", "object") if len(self.mentions) else ():
            rows = rows.join(chosen, left_on=end, right_on="mention", how="left", maintain_order="left")
            unlinked = pl.col(end).is_in(self.mentions.implode()) & pl.col("entity").is_null()
            has_links = pl.col(end).is_in(self.links["subject"].implode())
            why = pl.when(has_links).then(pl.lit("could be any of several entities")).otherwise(pl.lit("has no entity"))
            rows = rows.with_columns(
                pl.coalesce("entity", end).alias(end),
                link_score=pl.col("link_score") * pl.col("score").fill_null(1),
                link_belief=pl.col("link_belief") * pl.col("belief").fill_null(1),
                links=pl.concat_str(
                    "links", pl.format("{} = {}", end, "entity"), separator="; ", ignore_nulls=True
                ).replace("", None),
                problem=pl.coalesce("problem", pl.when(unlinked).then(pl.format(f"unlinked: its {end} {{}}", why))),
            ).drop("entity", "score", "belief")
        return rows
