"""What the rules about a relation's objects, taken one by one, have in common."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from kgpop.shapes.arrays import Mask
from kgpop.shapes.kinds.grading import declared_grade, tally_in_words
from kgpop.shapes.kinds.rules import Rule, Rules
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.survey import Survey
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.values import DATATYPES, Kind, Values
from kgpop.shapes.vocabulary import MINED_SHAPES


@dataclass(frozen=True, kw_only=True)
class ValueRule(Rule):
    @abstractmethod
    def rules_out(self, values: Values) -> Mask: ...

    def broken(self, triples: Triples, facts: Neighbourhood) -> Mask:
        return self.rules_out(facts.numbering.values[triples.object])

    def as_declared(self, survey: Survey) -> Self:
        values = survey.samples.values(self.role.relation)
        counts = int(self.rules_out(values).sum()), len(values)
        return replace(self, grade=declared_grade(*counts), grounds=tally_in_words(*counts, "values", declared=True))


class ValueRules(Rules):
    @classmethod
    def prepare(cls, survey: Survey, relations: list[str]) -> None:
        survey.samples.fetch(filter(survey.statistics.literal_facts, relations))


def shape_of(kind: Kind) -> str:
    return MINED_SHAPES[kind.name.lower()]


def definition_of(kind: Kind, prefixes: Prefixes) -> str:
    datatypes = "".join(f"    [ sh:datatype {prefixes.shorten(datatype)} ]\n" for datatype in DATATYPES[kind])
    return f"{shape_of(kind)} a sh:NodeShape ;\n  sh:or (\n{datatypes}  ) .\n"
