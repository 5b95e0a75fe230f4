"""Terms to and from rdflib."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import cast

import polars as pl
import pyoxigraph as ox
import rdflib
from rdflib.term import Node

from kgpop.errors import InputError
from kgpop.shapes.terms import TRIPLE, digest, escape_iri, nodes
from kgpop.shapes.vocabulary import XSD


def from_rdflib(node: Node) -> ox.NamedNode | ox.BlankNode | ox.Literal:
    try:
        if isinstance(node, rdflib.Literal) and node.language:  # the constructor would refuse `@zh-classical`
            return cast(ox.Literal, next(nodes([f"{ox.Literal(str(node))}@{node.language.lower()}"])))
        if isinstance(node, rdflib.Literal):
            return ox.Literal(str(node), datatype=ox.NamedNode(escape_iri(node.datatype)) if node.datatype else None)
        if isinstance(node, rdflib.BNode):
            return ox.BlankNode(str(node) if node.isalnum() else digest(node, 32))
        with suppress(ValueError):
            return ox.NamedNode(str(node))
        return ox.NamedNode(escape_iri(str(node)))
    except (ValueError, SyntaxError) as error:
        raise InputError(f"{node!r} is not a valid RDF term: {error}") from None


def to_rdflib(terms: Iterable[str]) -> Iterator[Node]:
    for node in nodes(terms):
        if isinstance(node, ox.NamedNode):
            yield rdflib.URIRef(node.value)
        elif isinstance(node, ox.Literal):
            plain = node.language or str(node.datatype) == XSD.string
            yield rdflib.Literal(node.value, node.language, None if plain else node.datatype.value, False)
        else:
            # rdflib has no triple terms, so one stands as an opaque node.
            yield rdflib.BNode(node.value if isinstance(node, ox.BlankNode) else digest(str(node), 32))


def triples_to_rdflib(triples: pl.DataFrame) -> Iterator[tuple[Node, Node, Node]]:
    subjects, predicates, objects = (to_rdflib(triples[name]) for name in TRIPLE)
    return zip(subjects, predicates, objects, strict=True)
