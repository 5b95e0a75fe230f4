"""`audit`: a graph's own facts, most suspect first."""

from kgpop.auditing.audit import Audit
from kgpop.connection import GraphInput
from kgpop.gate import Gate
from kgpop.loaders.shapes import ShapesInput
from kgpop.progress import Progress, silent


def audit(graph: GraphInput, shapes: ShapesInput | None = None, *, progress: Progress = silent) -> Audit:
    """Judge each fact as if the graph did not hold it. Nothing is changed."""
    with Gate(graph, shapes, prepare=False) as gate:
        progress("audit", 0, None)
        return gate.audit()
