"""kgpop: the gate between noisy candidate triples and an RDF knowledge graph."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kgpop.connection import Connection
    from kgpop.errors import InputError, KgpopError, SolverError, StoreError
    from kgpop.evaluation import Evaluation, evaluate
    from kgpop.extracting import Extraction, extract
    from kgpop.loading import Loaded, load
    from kgpop.mining import Mined, mine
    from kgpop.populating import populate
    from kgpop.population.result import Population
    from kgpop.presets import Paper
    from kgpop.undoing import Run, Undone, runs, undo
    from kgpop.validation import Validation, validate

__all__ = [
    "Connection",
    "Evaluation",
    "Extraction",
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
    "evaluate",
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
    "connection": ("Connection",),
    "errors": ("InputError", "KgpopError", "SolverError", "StoreError"),
    "evaluation": ("Evaluation", "evaluate"),
    "extracting": ("Extraction", "extract"),
    "loading": ("Loaded", "load"),
    "mining": ("Mined", "mine"),
    "populating": ("populate",),
    "population.result": ("Population",),
    "presets": ("Paper",),
    "undoing": ("Run", "Undone", "runs", "undo"),
    "validation": ("Validation", "validate"),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"kgpop.{module}"), name)
    raise AttributeError(f"module 'kgpop' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
