"""Which of a graph's entities are in which classes."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.shapes.columns import distinct, places, positions
from kgpop.shapes.ontology import with_ancestors
from kgpop.shapes.roles import Role
from kgpop.shapes.statistics import incidence, tally
from kgpop.shapes.survey import Survey
from kgpop.shapes.terms import legal_iri
from kgpop.shapes.vocabulary import OWL, RDFS, TYPES

_MEANINGLESS = (OWL.Thing, OWL.NamedIndividual, RDFS.Resource)
_FEWEST_MEMBERS, _NEARLY_ALL, _MOST_CLASSES = 5, 0.98, 1_000


@dataclass(frozen=True)
class Members:
    """The sampled entities in each class, subclasses included."""

    entities: pl.Series
    classes: list[str]
    matrix: csr_array
    """[entity, class]. A last row is for all other entities."""

    @classmethod
    def of(cls, survey: Survey) -> "Members":
        return survey.samples.derived("members", TYPES, partial(cls._counted, survey.ontology.parents))

    @classmethod
    def _counted(cls, parents: dict[str, set[str]], types: pl.DataFrame) -> "Members":
        types = types.filter(pl.col("object").str.starts_with("<"))
        entities, stated = distinct(types["subject"]), distinct(types["object"])
        lineages = [with_ancestors([name], parents) for name in stated]
        number = {name: n for n, name in enumerate(sorted(set().union(*lineages)))}
        above = [(n, number[name]) for n, lineage in enumerate(lineages) for name in lineage]
        cells = positions(types["subject"], entities), positions(types["object"], stated)
        direct = tally(*cells, 1, (len(entities) + 1, len(stated)))
        return cls(entities, list(number), (direct @ incidence(above, (len(stated), len(number))) > 0).astype(np.int64))

    @cached_property
    def telling(self) -> "Members":
        """Only the classes that are common enough to judge by, and that not everything is in."""
        sizes = self.matrix.sum(0) * np.array([name not in _MEANINGLESS for name in self.classes], dtype=bool)
        common = np.flatnonzero((sizes >= _FEWEST_MEMBERS) & (sizes < _NEARLY_ALL * len(self.entities)))
        largest = np.sort(common[np.argsort(-sizes[common], kind="stable")[:_MOST_CLASSES]])
        kept = [n for n in largest.tolist() if legal_iri(self.classes[n]) == self.classes[n]]
        return Members(self.entities, [self.classes[n] for n in kept], self.matrix[:, kept])

    @cached_property
    def class_set(self) -> frozenset[str]:
        return frozenset(self.classes)

    def holding(self, survey: Survey, role: Role) -> csr_array:
        """The rows of the role's holders."""
        holders = survey.samples[role.relation][role.side.name.lower()]
        return self.matrix[np.unique(places(holders, self.entities))]
