"""Links and relations together: a reading of a mention pair needs its two links and its two roles."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kgpop.selection.conflicts import flag_model
from kgpop.selection.problem import Problem
from kgpop.shapes.arrays import Floats, Ints, Mask, matches, numbered
from kgpop.shapes.kinds import Grade
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.triples import Triples


@dataclass(frozen=True)
class Links:
    """The entities that each mention may stand for. An entity is a mention of itself, with one fixed link."""

    mention: Ints
    node: Ints
    score: Floats
    fixed: Mask

    def __getitem__(self, rows: Ints | Mask) -> "Links":
        return Links(self.mention[rows], self.node[rows], self.score[rows], self.fixed[rows])


@dataclass(frozen=True)
class Mentions:
    """Scored relations between mentions, one row a statement."""

    subject: Ints
    relation: Ints
    object: Ints
    score: Floats
    sentence: Ints
    links: Links
    entities: int

    @cached_property
    def pair(self) -> Ints:
        """A number for each ordered pair of mentions in each sentence."""
        # Without a source, the relations of one mention pair are still rivals: a mention is in one sentence.
        implied = (self.sentence < 0) & (np.maximum(self.subject, self.object) >= self.links.fixed.sum())
        return numbered(self.subject, self.object, np.where(implied, len(self.sentence), self.sentence))[0]

    @cached_property
    def readings(self) -> Ints:
        """Three rows: a statement, a link of its subject and a link of its object."""
        statement, subject = matches(self.subject, self.links.mention)
        row, value = matches(self.object[statement], self.links.mention)
        statement, subject = statement[row], subject[row]
        possible = (self.subject != self.object)[statement] | (subject == value)
        return np.stack([statement, subject, value])[:, possible]

    @cached_property
    def triples(self) -> Triples:
        """The triple of each reading."""
        if self.links.fixed.all() and (np.maximum(self.subject, self.object) < len(self.links.node)).all():
            return Triples(self.subject, self.relation, self.object, self.entities)
        statement, subject, value = self.readings
        return Triples(self.links.node[subject], self.relation[statement], self.links.node[value], self.entities)


def joint_model(
    mentions: Mentions, readings: Ints, reading_weights: Floats, link_weights: Floats, clues: Exclusions
) -> Problem:
    """The given readings are the first variables, and the links the last. See Chen et al. 2014, equations 1 to 15."""
    triples = mentions.triples[readings]
    roles = flag_model(clues.between(triples, Grade.HARD), reading_weights * ~clues.loops(triples))
    statement, subject, value = mentions.readings[:, readings]
    items, two = np.arange(len(readings)), subject != value
    needs = np.stack([np.append(items, items[two]), len(roles) + np.append(subject, value[two])])
    a, b = matches(mentions.links.mention, mentions.links.mention)
    return replace(
        roles,
        weights=np.concatenate([roles.weights, link_weights]),
        implications=np.hstack([roles.implications, needs]),
        exclusions=np.hstack([roles.exclusions, len(roles) + np.stack([a, b])[:, a < b]]),
        members=np.stack([mentions.pair[statement], items]),
        limits=np.ones(mentions.pair.max(initial=-1) + 1, dtype=np.int64),
    )
