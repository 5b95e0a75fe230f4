"""The SHACL that kgpop does not evaluate itself: what data it looks at, and pySHACL's verdict on that."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from kgpop.errors import InputError
from kgpop.shapes.report import RESULT
from kgpop.shapes.rewriting import as_stored, results_as_stated, shapes_as_stored
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.terms import frame, spell
from kgpop.shapes.vocabulary import RDF, RDFS, SH

if TYPE_CHECKING:
    import rdflib

_COMPARISONS = (SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals)
_REPEATS = (SH.zeroOrMorePath, SH.oneOrMorePath, SH.zeroOrOnePath)


@dataclass(frozen=True)
class Reach:
    """The part of a graph that some shapes can look at."""

    relations: list[str] | None
    """None for all of them."""
    steps: set[Role] | None
    """The paths that they follow, if a node's verdict rests only on these and on the classes of their ends."""

    @classmethod
    def of(cls, shapes: pl.DataFrame) -> "Reach":
        def values(*predicates: str) -> set[str]:
            return set(shapes.filter(pl.col("predicate").is_in(predicates))["object"])

        def subjects(*predicates: str) -> set[str]:
            return set(shapes.filter(pl.col("predicate").is_in(predicates))["subject"])

        if values(SH.sparql, SH.closed):
            return cls(None, None)
        steps = values(SH.path, SH.inversePath, *_REPEATS)
        named = steps | values(RDF.first, SH.targetSubjectsOf, SH.targetObjectsOf, *_COMPARISONS)
        long_paths = values(SH.alternativePath, *_REPEATS) or steps & subjects(RDF.first)
        long_paths = long_paths or values(SH.inversePath) & subjects(SH.inversePath)
        nested = subjects(SH.path) & subjects(
            SH.node, SH.property, SH.qualifiedValueShape, *(SH[name] for name in ("not", "and", "or", "xone"))
        )
        relations = sorted({name for name in named if name.startswith("<")} | {RDF.type, RDFS.subClassOf})
        forward = {Role(name, Side.SUBJECT) for name in values(SH.path, *_COMPARISONS) | {RDF.type}}
        backward = {Role(name, Side.OBJECT) for name in values(SH.inversePath)}
        return cls(relations, None if long_paths or nested else forward | backward)


def run_pyshacl(shapes: pl.DataFrame, data: pl.DataFrame, *, values_only: bool) -> pl.DataFrame:
    """`values_only` is for a graph that does not keep how its literals were written."""
    if values_only:
        return results_as_stated(_results(shapes_as_stored(shapes), as_stored(data)), shapes)
    return _results(shapes, data)


def _results(shapes: pl.DataFrame, data: pl.DataFrame) -> pl.DataFrame:
    import logging

    import pyshacl
    import rdflib

    from kgpop.shapes.rdflib_terms import from_rdflib, triples_to_rdflib

    def as_graph(triples: pl.DataFrame) -> rdflib.Graph:
        graph = rdflib.Graph(bind_namespaces="none")
        graph.addN((*triple, graph) for triple in triples_to_rdflib(triples))
        return graph

    logging.getLogger("pyshacl-validate").disabled = True  # it logs the errors that it also raises
    try:
        report = pyshacl.validate(as_graph(data), shacl_graph=as_graph(shapes), inplace=True)[1]
        if isinstance(report, Exception):
            raise report
    except Exception as error:  # a malformed shape can fail anywhere inside pySHACL
        cause = str(getattr(error, "message", error)).partition("\n")[0]
        raise InputError(f"pySHACL cannot use the shapes: {cause}") from None

    sh, rows = rdflib.SH, []
    for result in report.objects(None, sh.result):
        focus, value, severity, shape, component = (
            None if (node := report.value(result, link)) is None else spell(from_rdflib(node))
            for link in (sh.focusNode, sh.value, sh.resultSeverity, sh.sourceShape, sh.sourceConstraintComponent)
        )
        path = report.value(result, sh.resultPath)
        message = min(map(str, report.objects(result, sh.resultMessage)), default="it breaks a shape")
        rows.append((focus, path and _path_text(report, path), value, severity, shape, component, message))
    return frame(rows, RESULT)


def _path_text(graph: "rdflib.Graph", path: "rdflib.term.Node") -> str:
    import rdflib

    if isinstance(path, rdflib.URIRef):
        return f"<{path}>"
    if (path, rdflib.RDF.first, None) in graph:
        return f"( {' '.join(_path_text(graph, step) for step in graph.items(path))} )"
    kind, inner = next(pair for pair in graph.predicate_objects(path) if pair[0].startswith(SH.base))  # type: ignore[attr-defined]
    return f"[ sh:{str(kind).removeprefix(SH.base)} {_path_text(graph, inner)} ]"
