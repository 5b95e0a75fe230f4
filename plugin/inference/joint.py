"""Links and relations together: a reading of a mention pair needs its two links and its two roles."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kgpop.arrays import Floats, Ints, Mask, matches
from kgpop.inference.conflicts import flag_model
from kgpop.inference.problem import Problem
from kgpop.triples import Triples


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
    """Scored relations between mentions. `pair` numbers the ordered pairs of mentions in each sentence."""

    subject: Ints
    relation: Ints
    object: Ints
    score: Floats
    pair: Ints
    links: Links
    entities: int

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
        statement, subject, value = self.readings
        return Triples(self.links.node[subject], self.relation[statement], self.links.node[value], self.entities)


def joint_model(
    mentions: Mentions, readings: Ints, reading_weights: Floats, link_weights: Floats, excluded: NDArray[np.bool_]
) -> Problem:
    """Chen et al. 2014, equations 1 to 15. The given readings are the first variables, and the links the last."""
    triples = mentions.triples[readings]
    unlimited = np.full(len(triples.holdings.role), len(readings))
    roles = flag_model(triples, reading_weights, excluded, unlimited)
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
