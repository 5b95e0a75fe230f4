"""What the graph says about given entities, pairs and triples. Answers carry the question's row as `key`."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgpop.shapes.columns import take, with_columns
from kgpop.shapes.literals import by_value
from kgpop.shapes.roles import Side
from kgpop.shapes.terms import TRIPLE, text_of
from kgpop.shapes.vocabulary import ALIASES, LABELS, OWN, XSD
from kgpop.sparql.blank_nodes import HAS_BLANK_NODE, blank_triples
from kgpop.sparql.graph import Graph

_IS_FLOATING = rf'^"-?[\d.]+([eE][+-]?\d+)?"\^\^({XSD.double}|{XSD.float})$'


def roles_on(graph: Graph, entities: pl.Series, side: Side) -> pl.DataFrame:
    """`relation`, `side` and the number `n` of values, for every role of the entities on one side."""
    rows = graph.select("entity_roles", entities.to_frame("entity"), [side.name.lower()])
    return with_columns(rows, side=pl.Series(np.full(len(rows), int(side))))


def entity_roles(graph: Graph, entities: pl.Series) -> pl.DataFrame:
    return pl.concat(roles_on(graph, entities, side) for side in Side)


def role_values(graph: Graph, asked: pl.DataFrame) -> pl.DataFrame:
    """The triples in which each `entity` holds the role of `relation` and `side`."""
    sides, parts = asked["side"].to_numpy(), []
    for side in [side for side in Side if (sides == side).any()] or [Side.SUBJECT]:
        keys = np.flatnonzero(sides == side)
        question = pl.DataFrame({"key": keys, **{name: take(asked[name], keys) for name in ("entity", "relation")}})
        rows = graph.select("entity_values", question, [side.name.lower()])
        entity, relation = (take(asked[name], rows["key"]) for name in ("entity", "relation"))
        subject, value = (rows["value"], entity) if side else (entity, rows["value"])
        parts.append(pl.DataFrame({"key": rows["key"], "subject": subject, "predicate": relation, "object": value}))
    return pl.concat(parts)


def relation_triples(graph: Graph, relations: list[str] | None) -> pl.DataFrame:
    """The triples of some relations, or of all. A union default graph also shows runs, which are left out."""
    names = graph.select("relations", options=["names"])["relation"] if relations is None else relations
    predicates = pl.Series("predicate", names, pl.String)
    rows = graph.select("relation_triples", predicates.to_frame())
    rows = rows.select("subject", predicates.gather(rows["key"]), "object")
    return rows.filter(~pl.col("subject").str.starts_with(f"<{OWN.base}"))


def joined_triples(graph: Graph, relations: list[str] | None) -> pl.DataFrame:
    """The same, with one label for each blank node, so that paths through them can be followed."""
    rows = relation_triples(graph, relations)
    if not graph.is_remote or rows.filter(HAS_BLANK_NODE).is_empty():
        return rows
    return pl.concat([rows.filter(~HAS_BLANK_NODE), blank_triples(graph, relations)])


def _labels(graph: Graph, terms: pl.Series, properties: tuple[str, ...]) -> pl.DataFrame:
    entities = terms.filter(terms.str.starts_with("<"))
    roles = roles_on(graph, entities, Side.SUBJECT).filter(pl.col("relation").is_in(properties))
    return role_values(graph, roles.with_columns(entity=entities.gather(roles["key"])))


def labels_of(graph: Graph, terms: pl.Series) -> dict[str, str]:
    """A label for each IRI that has one: in English or no language if there is a choice."""
    found = _labels(graph, terms, LABELS)
    found = found.sort(~pl.col("object").str.contains(r'"(@en[\w-]*)?$'), "object").unique("subject", keep="first")
    return dict(zip(found["subject"], text_of(found["object"]), strict=True))


def names_of(graph: Graph, terms: pl.Series) -> dict[str, list[str]]:
    """All labels and aliases."""
    names: dict[str, list[str]] = {}
    if len(terms):
        found = _labels(graph, terms, LABELS + ALIASES)
        for term, name in sorted(zip(found["subject"], text_of(found["object"]), strict=True)):
            names.setdefault(term, []).append(name)
    return names


def held(graph: Graph, triples: pl.DataFrame, same: Callable[[pl.Series], pl.Series] = by_value) -> NDArray[np.bool_]:
    """Which of the triples the graph holds, where two literals are one if `same` gives one text for them."""
    found = np.zeros(len(triples), dtype=bool)
    if triples.is_empty():
        return found
    triples = triples.select(TRIPLE).with_row_index("key")
    # Virtuoso misses some literals in VALUES and fails on others, so they are compared here. But it rounds
    # floating-point numbers in its answers, so those are also asked for.
    is_literal = triples["object"].str.starts_with('"')
    found[
        graph.select("held_triples", triples.filter(~is_literal | triples["object"].str.contains(_IS_FLOATING)))["key"]
    ] = True
    if is_literal.any():
        asked = triples.filter(is_literal)
        values = role_values(graph, asked.select(entity="subject", relation="predicate", side=0).unique()).drop("key")
        asked, values = (with_columns(rows, object=same(rows["object"])) for rows in (asked, values))
        found[asked.join(values, on=TRIPLE, how="semi")["key"]] = True
    return found
