"""Freebase: its RDF dumps, and tables of ids in the style of FB15k (`/m/0aaa`) and FB2M."""

import re
from collections.abc import Iterator
from functools import lru_cache

import pyoxigraph as ox

from kgpop.loaders import rdf_dump, table_dump
from kgpop.loaders.dumps import DumpLog
from kgpop.loaders.rdf import looks_like_rdf
from kgpop.loaders.streams import Source
from kgpop.shapes.vocabulary import FREEBASE


def read(source: Source, log: DumpLog) -> Iterator[list[ox.Quad]]:
    return rdf_dump.read(source, log) if looks_like_rdf(source.head) else table_dump.convert(source, log, _quads)


def _quads(subject: str, relation: str, values: str) -> list[ox.Quad]:
    if re.match(r"(www\.freebase\.com)?/[mg]/", relation):
        relation, values = values, relation  # some copies of FB15k put the relation last
    return [ox.Quad(_node(subject), _node(relation), _node(value)) for value in values.split()]


@lru_cache(1 << 16)
def _node(key: str) -> ox.NamedNode:
    name = re.sub(r"^(https?://)?(www\.freebase\.com|rdf\.freebase\.com/ns)?/|^fb:", "", key).replace("/", ".")
    if not re.fullmatch(r"\w+\.[\w.$-]+", name):
        raise ValueError(f"{key[:80]!r} is not a Freebase id")
    return ox.NamedNode(FREEBASE.base + name)
