"""What the graph says about given entities, pairs and triples. Answers carry the question's row as `key`."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgpop.shapes.roles import Side
from kgpop.shapes.terms import as_stored, text_of
from kgpop.shapes.vocabulary import LABELS, OWN
from kgpop.sparql.graph import Graph


def entity_roles(graph: Graph, entities: pl.Series) -> pl.DataFrame:
    """`relation`, `side` and the number `n` of values, for every role of the entities."""
    asked = entities.to_frame("entity")
    return pl.concat(
        graph.select("entity_roles", asked, [side.name.lower()]).with_columns(side=int(side)) for side in Side
    )


def role_values(graph: Graph, asked: pl.DataFrame) -> pl.DataFrame:
    """The triples in which each `entity` holds the role of `relation` and `side`."""
    asked, parts = asked.select("entity", "relation", "side").with_row_index("key"), []
    for side, (subject, value) in zip(Side, (("entity", "value"), ("value", "entity")), strict=True):
        rows = graph.select("entity_values", asked.filter(side=int(side)), [side.name.lower()])
        rows = rows.join(asked.cast({"key": pl.Int64}), on="key")
        parts.append(rows.select("key", subject=subject, predicate="relation", object=value))
    return pl.concat(parts)


def relation_triples(graph: Graph, relations: list[str] | None) -> pl.DataFrame:
    """The triples of some relations, or of all. A union default graph also shows runs, which are left out."""
    names = graph.select("relations")["relation"] if relations is None else relations
    predicates = pl.Series("predicate", names, pl.String)
    rows = graph.select("relation_triples", predicates.to_frame())
    rows = rows.select("subject", predicates.gather(rows["key"]), "object")
    return rows.filter(~pl.col("subject").str.starts_with(f"<{OWN.base}"))


def labels_of(graph: Graph, terms: pl.Series) -> dict[str, str]:
    """A label for each IRI that has one: in English or no language if there is a choice."""
    entities = terms.filter(terms.str.starts_with("<"))
    roles = graph.select("entity_roles", entities.to_frame("entity")).filter(pl.col("relation").is_in(LABELS))
    found = role_values(graph, roles.with_columns(entity=entities.gather(roles["key"]), side=0))
    found = found.sort(~pl.col("object").str.contains(r'"(@en[\w-]*)?$'), "object").unique("subject", keep="first")
    return dict(zip(found["subject"], text_of(found["object"]), strict=True))


def held(graph: Graph, triples: pl.DataFrame) -> NDArray[np.bool_]:
    """Which of the triples the graph holds, by the store's own idea of equal values."""
    found = np.zeros(len(triples), dtype=bool)
    found[graph.select("held_triples", triples.select("subject", "predicate", "object"))["key"]] = True
    # Virtuoso misses some literals in VALUES, and a triple that is wrongly taken for new could be undone.
    unsure = np.flatnonzero(~found & triples["object"].str.starts_with('"').to_numpy())
    if len(unsure):
        asked = triples[unsure]
        values = role_values(graph, asked.select(entity="subject", relation="predicate", side=0))
        same = as_stored(values["object"]) == asked["object"].gather(values["key"])
        found[unsure[values["key"].filter(same)]] = True
    return found
