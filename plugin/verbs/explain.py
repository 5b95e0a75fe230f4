"""`explain`: what stands behind one triple, or why it was left out."""

from kgpop.connection import GraphInput
from kgpop.files import FilePath
from kgpop.gate import Gate
from kgpop.memory.explanation import Explanation


def explain(
    graph: GraphInput, subject: object, predicate: object, value: object, *, ledger: FilePath | None = None
) -> Explanation:
    """The terms are names or IRIs, as in a candidate."""
    with Gate(graph, ledger=ledger, prepare=False) as gate:
        return gate.explain(subject, predicate, value)
