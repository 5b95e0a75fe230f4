"""kgpop: the gate between noisy candidate triples and an RDF knowledge graph."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kgpop.auditing.audit import Audit
    from kgpop.connection import Connection
    from kgpop.decisions.population import Population
    from kgpop.errors import InputError, KgpopError, SolverError, StoreError
    from kgpop.gate import Gate
    from kgpop.memory.explanation import Explanation
    from kgpop.paper.settings import Paper
    from kgpop.sparql.runs.records import Run
    from kgpop.sparql.runs.undoing import Undone
    from kgpop.verbs.audit import audit
    from kgpop.verbs.evaluate import Evaluation, evaluate
    from kgpop.verbs.explain import explain
    from kgpop.verbs.extract import Extraction, extract
    from kgpop.verbs.load import Loaded, load
    from kgpop.verbs.mine import Mined, mine
    from kgpop.verbs.populate import populate
    from kgpop.verbs.undo import runs, undo
    from kgpop.verbs.validate import Validation, validate

__all__ = [
    "Audit",
    "Connection",
    "Evaluation",
    "Explanation",
    "Extraction",
    "Gate",
    "InputError",
    "KgpopError",
    "Loaded",
    "Mined",
    "Paper",
    "Population",
    "Run",
    "SolverError",
    "StoreError",
    "Undone",
    "Validation",
    "audit",
    "evaluate",
    "explain",
    "extract",
    "load",
    "mine",
    "populate",
    "runs",
    "undo",
    "validate",
]

# Names are imported on first use, so that `kgpop --help` and each verb load only what they need.
_MODULES = {
    "auditing.audit": ("Audit",),
    "connection": ("Connection",),
    "errors": ("InputError", "KgpopError", "SolverError", "StoreError"),
    "decisions.population": ("Population",),
    "gate": ("Gate",),
    "memory.explanation": ("Explanation",),
    "paper.settings": ("Paper",),
    "sparql.runs.records": ("Run",),
    "sparql.runs.undoing": ("Undone",),
    "verbs.audit": ("audit",),
    "verbs.evaluate": ("Evaluation", "evaluate"),
    "verbs.explain": ("explain",),
    "verbs.extract": ("Extraction", "extract"),
    "verbs.load": ("Loaded", "load"),
    "verbs.mine": ("Mined", "mine"),
    "verbs.populate": ("populate",),
    "verbs.undo": ("runs", "undo"),
    "verbs.validate": ("Validation", "validate"),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"kgpop.{module}"), name)
    raise AttributeError(f"module 'kgpop' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
