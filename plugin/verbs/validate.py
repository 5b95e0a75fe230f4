"""`validate`: check a whole graph against shapes."""

from contextlib import closing
from dataclasses import dataclass

import polars as pl

from kgpop.connection import Connection, GraphInput, require_triples
from kgpop.decisions.whole_results import other_results, rule_results
from kgpop.files import FilePath, write_file
from kgpop.loaders.shapes import ShapesInput, read_shapes
from kgpop.notebook import table_html
from kgpop.progress import Progress, silent
from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds import clue_kinds
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.kinds.limit import Limits
from kgpop.shapes.kinds.rules import Rules
from kgpop.shapes.report import report_document
from kgpop.shapes.vocabulary import SH
from kgpop.sparql.violations import violations


@dataclass(frozen=True)
class Validation:
    results: pl.DataFrame
    """One row for each SHACL result: focus, path, value, severity, shape, component and message."""
    notes: list[str]

    @property
    def conforms(self) -> bool:
        return self.results.is_empty()

    @property
    def violations(self) -> int:
        """The results of severity sh:Violation."""
        return len(self.results.filter(severity=SH.Violation))

    @property
    def summary(self) -> dict[str, object]:
        others = len(self.results) - self.violations
        return {"conforms": self.conforms, "violations": self.violations, "warnings": others, "notes": self.notes}

    def save_report(self, path: FilePath) -> None:
        """As a SHACL validation report, in Turtle."""
        write_file(path, report_document(self.results))

    def _repr_html_(self) -> str:
        return table_html(self.summary, self.results.select("severity", "focus", "value", "message"))


def validate(graph: GraphInput, shapes: ShapesInput, *, progress: Progress = silent) -> Validation:
    """Exclusions and limits are evaluated in the store, other clues in memory, and any other SHACL by pySHACL."""
    kinds = [kind for kind in clue_kinds() if issubclass(kind, Exclusions | Limits | Rules)]
    with closing(Connection.to(graph).open()) as opened:
        stated = read_shapes(shapes, kinds=kinds)
        require_triples(opened)
        progress("validate", 0, None)
        parts = violations(opened, stated.role_shapes), rule_results(opened, Clues(stated.clues).rules)
        results = pl.concat([*parts, other_results(opened, stated.other)])
    return Validation(results.sort(pl.col("severity") != SH.Violation, "focus", "message", "value"), list(stated.notes))
