"""What speaks for and against each candidate. All but `score` and `frequency` are 0 without evidence.

A candidate that the graph holds is a training example, so its own fact is hidden from its features.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import logit

from kgpop.arrays import (
    Floats,
    Ints,
    Mask,
    best_rows,
    cells,
    entries,
    greatest,
    greatest_other,
    marked,
    matches,
    numbered,
    ranks,
    total,
)
from kgpop.scoring.inputs import Neighbourhood, Statements
from kgpop.shapes.clues import Clues, Grade
from kgpop.shapes.statistics import Statistics, tally
from kgpop.triples import Holdings, Triples

VOTE = 0.5
"""The score of a statement whose own score says nothing."""
_STRONG = 0.7


@dataclass(frozen=True)
class Witness:
    """For each candidate, the end and the tag that did most for a feature. A tag is a role or a class."""

    side: Ints
    tag: Ints


@dataclass(frozen=True)
class Features:
    triples: Triples
    statements: Statements
    graph: Neighbourhood
    statistics: Statistics
    clues: Clues
    forbidden: Mask
    """The candidates that break a hard clue with the graph's facts, and so stand in no other's way."""

    @cached_property
    def known(self) -> Mask:
        return self.graph.holds(self.triples)

    @cached_property
    def scores(self) -> Floats:
        said = self.statements
        return np.maximum(np.where(said.scored, said.score, np.minimum(said.score, VOTE)), 1e-4)

    @cached_property
    def votes(self) -> Mask:
        """The candidates that have no score that says something."""
        return ~marked(self.statements.candidate[self.statements.scored], len(self.triples))

    @cached_property
    def best(self) -> Floats:
        return greatest(self.statements.candidate, self.scores)

    @cached_property
    def mass(self) -> Floats:
        return total(self.statements.candidate, self.scores)

    @cached_property
    def pair(self) -> Ints:
        return self.graph.pair(self.triples.subject, self.triples.object)

    @cached_property
    def sentences(self) -> Ints:
        """How many sentences mention each candidate's pair. One with no source speaks only of its own triple."""
        candidate, sentence = self.statements.candidate, self.statements.sentence
        pair = self.pair[candidate[sentence >= 0]]
        sourced = np.bincount(pair[numbered(pair, sentence[sentence >= 0])[1]], minlength=len(self.graph.pairs))
        return sourced[self.pair] + np.bincount(candidate[sentence < 0], minlength=len(self.pair))

    def columns(self) -> dict[str, Floats]:
        relation = self.triples.relation
        return {
            "score": logit(np.clip(self.best, 0.01, 0.995)),
            "strength": np.log(self.best),
            "link": np.log(np.maximum(greatest(self.statements.candidate, self.statements.link_score), 1e-4)),
            "repeats": np.log(self.mass / self.best),
            "consistency": np.minimum(np.log(self.mass / self.sentences / self.best), 0),
            "frequency": np.log(total(relation, self.mass)[relation] / self.mass.sum()),
            "sentence": self._in_sentence(self.triples.subject) + self._in_sentence(self.triples.object),
            "rivals": self._rivals(),
            "focus": self._focus(),
            "reverse": self._opposed(self.graph.pair(self.triples.object, self.triples.subject), 1),
            "other_reading": self._opposed(self.pair, 0),
            "clash": self._clash(),
            "habit": self._summed(np.log1p(self._values) * (1 - self._single_share)),
            "graph_fit": self.graph_fit[0],
            "candidate_fit": self._fit(self._strong_roles, hide_own_role=np.ones(len(self._role), bool))[0],
            "soft_roles": self.soft_roles[0],
            "soft_rival": self.soft_rival[0],
            "soft_limit": self.soft_limit[0],
        }

    def popularity(self) -> NDArray[np.float64]:
        """How much the graph says of the subject and of the object. It predicts being known, not true."""
        tags = np.diff(self._graph_tags.indptr)[self._entity] - (self._known_end & (self._values == 0))
        return np.stack([self._summed(np.log1p(tags) * (self._role % 2 == side)) for side in (0, 1)], axis=1)

    # Arrays by end: a candidate has one for its subject, and one for its object unless that is a literal.

    @cached_property
    def _entity(self) -> Ints:
        return self.triples.holdings.entity[self.triples.holdings.holding]

    @cached_property
    def _role(self) -> Ints:
        return self.triples.holdings.role[self.triples.holdings.holding]

    @cached_property
    def _known_end(self) -> Mask:
        return self.known[self.triples.holdings.triple]

    @cached_property
    def _values(self) -> Floats:
        """The entity's other values in the role."""
        return np.maximum(cells(self.graph.values, self._entity, self._role) - self._known_end, 0)

    @cached_property
    def _single_share(self) -> Floats:
        return (self.statistics.with_at_most(1) / (self.statistics.sizes + 1))[self._role]

    def _summed(self, by_end: Floats | Mask) -> Floats:
        return total(self.triples.holdings.triple, by_end, len(self.triples))

    def _in_sentence(self, end: Ints) -> Floats:
        """Does the sentence give the same entity and relation a better partner?"""
        candidate, scores = self.statements.candidate, self.scores
        slot, _ = numbered(self.statements.sentence, end[candidate], self.triples.relation[candidate])
        return np.log(total(candidate, scores * scores / greatest(slot, scores)[slot]) / self.mass)

    def _rivals(self) -> Floats:
        held = self.triples.holdings
        mass = self.mass[held.triple]
        return self._summed(self._single_share * np.log(mass / total(held.holding, mass)[held.holding]))

    def _focus(self) -> Floats:
        """The share of this role in all that the candidates claim for the entity on this side."""
        held = self.triples.holdings
        belief, (side, _) = self.best[held.triple] ** 2, numbered(self._entity, self._role % 2)
        in_role, on_side = total(held.holding, belief)[held.holding], total(side, belief)[side]
        return self._summed(np.log((in_role + 0.3) / (on_side + 0.6) * (belief + 0.6) / (belief + 0.3)))

    def _incompatible(self, relation: Ints, role: Ints) -> Mask:
        """Whether a relation, and a role read as a directed relation, hardly ever link the same pair."""
        shared = self.statistics.shared_pairs
        sizes = shared[:, ::2].diagonal()
        smaller = np.minimum(sizes[relation], sizes[role // 2])
        return np.asarray((cells(shared, relation, role) < 0.02 * (smaller + 2)) & (smaller >= 10))

    def _opposed(self, pair: Ints, backward: int) -> Floats:
        """The share of the best incompatible candidate on a pair, against this one."""
        relation = self.triples.relation
        own, other = matches(pair, self.pair)
        against = self._incompatible(relation[own], 2 * relation[other] + backward) & (own != other)
        opposed = greatest(own, self.mass[other] * against, len(relation))
        return opposed / (opposed + self.mass)

    def _clash(self) -> Floats:
        own, role, _ = entries(self.graph.links, self.pair)
        relation, size = self.triples.relation[own], len(self.triples)
        other, against = role != 2 * relation, self._incompatible(relation, role)
        return (marked(own[other & against], size) & ~marked(own[other & ~against], size)).astype(float)

    @cached_property
    def _graph_tags(self) -> csr_array:
        return hstack([self.graph.values, self.graph.classes], format="csr")

    @cached_property
    def _strong_roles(self) -> csr_array:
        held = self.triples.holdings
        strong = greatest(held.holding, self.best[held.triple]) >= _STRONG
        return tally(held.entity[strong], held.role[strong], 1, self.graph.values.shape)

    @cached_property
    def graph_fit(self) -> tuple[Floats, Witness, Witness]:
        return self._fit(self._graph_tags, hide_own_role=self._values == 0)

    def _fit(self, tags: csr_array, hide_own_role: Mask) -> tuple[Floats, Witness, Witness]:
        """How the relation's other candidates fare when their entity has the same tags as this one.

        It is the mean over tags of ln(found / expected), with the most and the least helpful tag.
        """
        held = self.triples.holdings
        level = np.round(10 * self.best**2).astype(np.int64)[held.triple]
        credit = self._known_end + level / 40
        # Ends that agree in all of this get the same answer, which keeps a hub's tags from multiplying.
        kind, end = numbered(held.holding, level, self._known_end.astype(np.int64), hide_own_role.astype(np.int64))
        row, tag, _ = entries(tags, self._entity[end])
        visible = (tag != self._role[end][row]) | ~hide_own_role[end][row]
        row, tag = row[visible], tag[visible]
        role, copies, own = self._role[end][row], np.bincount(kind)[row], credit[end][row]
        cell, _ = numbered(role, tag)
        found = total(cell, own * copies)[cell] - own
        usual = total(self._role, credit) / np.maximum(np.bincount(self._role), 1)
        expected = (total(cell, copies.astype(float))[cell] - 1) * usual[role]
        smoothing = 10 * credit.sum() / max(len(credit), 1) + 1e-3
        ratio = np.log((found + smoothing) / (expected + smoothing))
        mean = total(row, ratio, len(end)) / np.maximum(np.bincount(row, minlength=len(end)), 1)
        most, least = (self._witness(*_strongest(row, sign * ratio, tag, len(end)), kind) for sign in (1, -1))
        return self._summed(mean[kind]), most, least

    @cached_property
    def soft_roles(self) -> tuple[Floats, Witness]:
        holding = self.triples.holdings.holding
        breaks, role = soft_breaks(self.triples.holdings, self.graph, self.clues)
        return self._summed(breaks[holding]), self._witness(breaks, role, holding)

    @cached_property
    def soft_rival(self) -> tuple[Floats, Witness]:
        """Soft clues that the candidate breaks with a likely candidate that scores at least as high."""
        held = self.triples.holdings
        own, other = matches(held.entity, held.entity)
        broken = self.clues.exclusions[held.role[own], held.role[other]] == Grade.SOFT
        own, other = own[broken], other[broken]
        best = greatest(held.holding, (self.best * ~self.forbidden)[held.triple])
        rival, role = _strongest(own, best[other], held.role[other], len(held.role))
        beaten = rival[held.holding] >= np.maximum(self.best[held.triple], VOTE)
        return self._summed(beaten), self._witness(beaten.astype(float), role[held.holding], np.arange(len(beaten)))

    @cached_property
    def soft_limit(self) -> tuple[Floats, Witness]:
        """Whether the graph's values and better candidates already use up a soft limit."""
        held = self.triples.holdings
        best = (self.best * ~(self.known | self.forbidden))[held.triple]
        ahead = ranks(held.holding, best) * ~self._known_end
        ahead = np.maximum(ahead, greatest_other(held.holding, best) >= self.best[held.triple])
        over = self._values + ahead >= self.clues.limits[Grade.SOFT][self._role]
        return self._summed(over), self._witness(over.astype(float), self._role, np.arange(len(over)))

    def _witness(self, strength: Floats, tag: Ints, of_end: Ints) -> Witness:
        ends = np.arange(len(of_end))
        _, end = _strongest(self.triples.holdings.triple, strength[of_end], ends, len(self.triples))
        return Witness(self._role[end] % 2, np.where(end >= 0, tag[of_end[end]], -1))


def soft_breaks(held: Holdings, graph: Neighbourhood, clues: Clues) -> tuple[Floats, Ints]:
    """How far each holding clashes with its entity's roles, from 1/2 for one to 1 for all, and with which."""
    holding, other, _ = entries(graph.values, held.entity)
    broken, size = clues.exclusions[held.role[holding], other] > 0, len(held.role)
    share = total(holding, broken, size) / np.maximum(np.bincount(holding, minlength=size), 1)
    return ((share > 0) + share) / 2, _strongest(holding, broken.astype(float), other, size)[1]


def _strongest(group: Ints, values: Floats, labels: Ints, size: int) -> tuple[Floats, Ints]:
    """Each group's largest positive value and its label, or 0 and -1."""
    positive = values > 0
    row = best_rows(group[positive], values[positive], size)
    return np.append(values[positive], 0)[row], np.append(labels[positive], -1)[row]
