"""pySHACL's verdict on the SHACL that kgpop does not evaluate itself."""

from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from kgpop.errors import InputError
from kgpop.shapes.report import RESULT
from kgpop.shapes.rewriting import as_stored, results_as_stated, shapes_as_stored
from kgpop.shapes.terms import frame, spell
from kgpop.shapes.vocabulary import SH

if TYPE_CHECKING:
    import rdflib


class Result(NamedTuple):
    """A row of a validation report."""

    focus: str
    path: str | None
    value: str | None
    severity: str
    shape: str
    component: str
    message: str

    @property
    def identity(self) -> "Result":
        """A message may quote other data."""
        return self._replace(message="")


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
