"""What `audit` returns."""

from dataclasses import dataclass, field

import polars as pl

from kgpop.auditing.findings import SUSPECT_BELOW, Findings
from kgpop.connection import Connection
from kgpop.decisions.outcome import Outcome
from kgpop.decisions.whole_results import other_results
from kgpop.errors import InputError
from kgpop.knowledge.keeper import Knowledge, Mine
from kgpop.knowledge.whole import WholeGraph
from kgpop.review.details import Details
from kgpop.shapes.document import Shapes
from kgpop.sparql.graph import Graph
from kgpop.sparql.mining import largest, relation_sizes

MOST_FACTS = 10_000_000


@dataclass(frozen=True)
class Audit(Outcome):
    """The most suspect facts come first, and those that are `rejected` deserve a look."""

    findings: pl.DataFrame = field(repr=False)

    @classmethod
    def of(cls, graph: Graph, connection: Connection, knowledge: Knowledge, shapes: Shapes, mine: Mine) -> "Audit":
        sizes = relation_sizes(graph)
        if (facts := sum(sizes.values())) > MOST_FACTS:
            raise InputError(f"{graph.name} has {facts:,} facts, and an audit takes at most {MOST_FACTS:,}")
        relations, notes = largest(sizes), list(shapes.notes)
        if len(relations) < len(sizes):
            notes.append(f"only the {len(relations):,} largest of {len(sizes):,} relations were audited")
        survey = knowledge.survey(relations)
        whole = WholeGraph.fetch(graph, relations, survey.ontology.parents)
        clues = knowledge.clues(knowledge.scope(survey, whole.facts, whole.triples), mine)
        table = Findings(whole, clues, other_results(graph, shapes.other)).table()
        return cls(min_confidence=SUSPECT_BELOW, notes=notes, findings=table, connection=connection)

    @property
    def table(self) -> pl.DataFrame:
        return self.findings

    def page_details(self, count: int) -> Details:
        return Details([], "audit", self.table.filter(decision="rejected").head(count).with_columns(sampling=None))

    @property
    def summary(self) -> dict[str, object]:
        rejected = len(self.table.filter(decision="rejected"))
        return {
            "facts": len(self.table),
            "accepted": len(self.table) - rejected,
            "rejected": rejected,
            "notes": self.notes,
        }
