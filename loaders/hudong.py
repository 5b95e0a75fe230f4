"""Hudong Baike: zhishi.me N-Triples, infobox rows, and crawl tables.

Infobox values are text. One that is the title of an article in the same dump becomes that entity, so
the dump is set aside on disk until all of its titles are known.
"""

import tempfile
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

import pyoxigraph as ox

from kgpop.loaders import rdf_dump, table_dump
from kgpop.loaders.dumps import DumpLog
from kgpop.loaders.fields import Fields, match_fields
from kgpop.loaders.rdf import looks_like_rdf
from kgpop.loaders.streams import Source
from kgpop.loaders.tables import Table, tables
from kgpop.shapes.terms import mint
from kgpop.shapes.vocabulary import is_bookkeeping

RESOURCE = "http://zhishi.me/hudongbaike/resource/"
PROPERTY = "http://zhishi.me/hudongbaike/property/"
_CRAWL = Fields(title=("title", "name"), keys=("baseinfokeylist",), values=("baseinfovaluelist",))


def read(source: Source, log: DumpLog) -> Iterator[list[ox.Quad]]:
    articles: dict[str, ox.NamedNode] = {}
    with tempfile.TemporaryFile() as aside:
        for batch in log.counted(_unlinked(source, log)):
            for subject in {quad.subject for quad in batch}:
                if isinstance(subject, ox.NamedNode) and subject.value.startswith(RESOURCE):
                    articles.setdefault(_title(unquote(subject.value.removeprefix(RESOURCE))), subject)
            aside.write(ox.serialize(batch, format=ox.RdfFormat.N_QUADS) or b"")
        log.loaded = 0  # they are counted again as they go into the store
        aside.seek(0)
        quads = ox.parse(aside, ox.RdfFormat.N_QUADS)
        while batch := list(islice(quads, 1_000)):
            yield [_linked(quad, articles) for quad in batch]


def _title(text: str) -> str:
    return text.strip().replace(" ", "_")


def _linked(quad: ox.Quad, articles: dict[str, ox.NamedNode]) -> ox.Quad:
    value = quad.object
    entity = articles.get(_title(value.value)) if isinstance(value, ox.Literal) else None
    # A value that repeats its own article's title is a name.
    if entity is None or entity == quad.subject or is_bookkeeping(str(quad.predicate)):
        return quad
    return ox.Quad(quad.subject, quad.predicate, entity, quad.graph_name)


def _unlinked(source: Source, log: DumpLog) -> Iterator[list[ox.Quad]]:
    if looks_like_rdf(source.head):
        return rdf_dump.read(source, log)
    if found := tables(source, lambda cells: {"keys", "values"} <= match_fields(cells, _CRAWL).keys()):
        return (batch for table in found for batch in _crawl(source, log, table))
    return table_dump.convert(source, log, lambda *row: [_attribute(*row)])


def _attribute(title: str, key: str, value: str) -> ox.Quad:
    subject, relation = ox.NamedNode(mint(RESOURCE, title)), ox.NamedNode(mint(PROPERTY, key))
    return ox.Quad(subject, relation, ox.Literal(value, language="zh"))


def _crawl(source: Source, log: DumpLog, table: Table) -> Iterator[list[ox.Quad]]:
    positions = match_fields(table.names, _CRAWL).values()
    if len(positions) < len(_CRAWL):
        raise source.error("the crawl table has no title column")
    for number, row in table.rows:
        title, keys, values = (row[n].strip() if n < len(row) else "" for n in positions)
        if not title or len(row) != len(table.names) or keys.count("##") != values.count("##"):
            log.skip(number, "the row needs a title, and one infobox value for each key")
            continue
        cells = zip(keys.split("##"), values.split("##"), strict=True)
        infobox = [(key.strip().rstrip("：: "), value.strip()) for key, value in cells]
        yield [_attribute(title, key, value) for key, value in infobox if key and value]
