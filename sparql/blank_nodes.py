"""Blank nodes on an endpoint. A label holds within one answer, so all triples of a node must come in the same one."""

import polars as pl

from kgpop.errors import StoreError
from kgpop.shapes.terms import TRIPLE, frame
from kgpop.sparql.graph import Capped, Graph, typed

HAS_BLANK_NODE = pl.col("subject").str.starts_with("_:") | pl.col("object").str.starts_with("_:")


def blank_triples(graph: Graph, relations: list[str] | None) -> pl.DataFrame:
    """The triples with a blank node, of some relations or of all, with one label for each node."""
    values = None if relations is None else frame(((name,) for name in relations), ("predicate",))
    options = ["given_predicate"] * (relations is not None)
    try:
        rows = graph.answer("blank_triples", values, options)
    except Capped as capped:
        try:
            joined = graph.answer("blank_triples", values, [*options, "joined"])
        except Capped:
            rows = _by_lasting_labels(graph, graph.render("blank_triples", values, options), capped)
        else:
            lone = graph.render("blank_triples", values, [*options, "lone"])
            rows = pl.concat([joined, _node_by_node(graph, lone, capped)])
    return rows.select(TRIPLE).unique(maintain_order=True)


def _by_lasting_labels(graph: Graph, query: str, capped: Capped) -> pl.DataFrame:
    """Some servers do keep their labels. They give the same rows wherever the pages are cut."""
    size = len(capped.rows) - 1
    one, other = (
        typed(graph.pages(query, capped.rows.columns, rows)).select(pl.all().str.replace(r"^_:a[0-9a-f]+x", "_:x"))
        for rows in (size, max(size - 1, 1))
    )
    if not one.equals(other) or one["node"].n_unique() != graph.count(query, "DISTINCT ?node"):
        raise StoreError(f"{capped}, too few for its nested blank nodes; raise that cap, or load a dump")
    return one


def _node_by_node(graph: Graph, query: str, capped: Capped) -> pl.DataFrame:
    """Page through nodes that touch no other blank node. The last node of a full page opens the next one."""
    size, columns = len(capped.rows) - 1, ["node", *TRIPLE]
    pages, start, is_full = list[pl.DataFrame](), 0, True
    while is_full:
        page = typed(graph.page(query, columns, start, size)).select(columns)
        if is_full := len(page) == size:
            page = page.filter(pl.col("node") != pl.col("node").last())
            if page.is_empty():
                raise StoreError(f"{capped}, too few for one of its blank nodes; raise that cap, or load a dump")
        pages.append(page)
        start += len(page)
    rows = pl.concat(pages)
    if (len(rows), rows["node"].n_unique()) != (graph.count(query), graph.count(query, "DISTINCT ?node")):
        raise StoreError(f"{capped}, and its pages of blank nodes do not add up to the whole answer")
    return rows
