"""How likely each fact is to be right, by a model that learns to tell the graph's facts from spoiled copies of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.auditing.fit import DIRECTIONS, Fit, Tags
from kgpop.auditing.learner import log_ratios
from kgpop.knowledge.whole import WholeGraph
from kgpop.shapes.arrays import Floats, Ints, Mask, cells, entries, find, greatest, runs, total
from kgpop.shapes.columns import nulls
from kgpop.shapes.numbering import text_by_keys
from kgpop.shapes.triples import Triples

# Before any evidence, one fact in a hundred is taken to be wrong.
USUAL_ODDS = float(np.log(99))
_FEWEST_FACTS, _MOST_EXAMPLES = 50, 90_000
_MOST_NEIGHBOURS = 50
_PLAINLY_BETTER = 1.0
# Without these, the model would know a real fact by its being left out of the counts.
_DIRECTIONS = (*(*DIRECTIONS, 0, 0, 0, 0, 0, 0) * 2, -1, 0, 1, 0, 1, 1)


@dataclass(frozen=True)
class Plausibility:
    whole: WholeGraph

    def judged(self) -> tuple[Floats, pl.Series]:
        """The log-odds of each fact, and what speaks against it most. A literal is left to the clues."""
        triples, random = self.whole.triples, np.random.default_rng(0)
        odds, remarks = np.full(len(triples), USUAL_ODDS), nulls(len(triples))
        if len(rows := np.flatnonzero(triples.object < triples.entities)) < _FEWEST_FACTS:
            return odds, remarks
        facts, taught = triples[rows], random.permutation(len(rows))[:_MOST_EXAMPLES]
        spoiled = _spoiled(facts[taught], random)
        is_new = ~self._holds(spoiled)
        real, fits = self._measured(facts, facts)
        wrong, _ = self._measured(spoiled[is_new], _some_of(facts[taught[is_new]], random))
        if len(wrong) < _FEWEST_FACTS / 2:
            return odds, remarks
        odds[rows] += log_ratios(real[taught], wrong, real, _DIRECTIONS)
        return odds, remarks.scatter(rows, self._remarks(facts, fits))

    def _holds(self, triples: Triples) -> Mask:
        linked, role, _ = self._links(triples)
        return total(linked, role == 2 * triples.relation[linked], len(triples)) > 0

    def _links(self, triples: Triples) -> tuple[Ints, Ints, Floats]:
        """The roles that link each triple's ends."""
        pair = self.whole.facts.pair(triples.subject, triples.object)
        row, role, count = entries(self.whole.facts.links, pair[pair >= 0])
        return np.flatnonzero(pair >= 0)[row], role, count

    def _measured(self, triples: Triples, hidden: Triples) -> tuple[Floats, list[Fit]]:
        """[triple, measure], each in the graph without its hidden fact."""
        values, columns, fits = self.whole.facts.values, [], []
        for side in (0, 1):
            entity, role = triples.end(side), 2 * triples.relation + side
            lost = np.select(
                [entity == hidden.subject, entity == hidden.object], [2 * hidden.relation, 2 * hidden.relation + 1], -1
            )
            is_gone = cells(values, entity, np.maximum(lost, 0)) == 1
            fits.append(self._tags.fit(entity, role, np.where(is_gone, lost, -1)))
            own, opposite = (cells(values, entity, one) - (lost == one) for one in (role, role ^ 1))
            columns += [fits[-1].measures, own, opposite, self._degree[entity] - (lost >= 0), self._habits[role]]
        gain = sum(fit.reversed_lift - fit.lift for fit in fits)
        columns += [gain, *self._implications(triples, hidden), self._shared_neighbours(triples)]
        return np.column_stack(columns).astype(np.float32), fits

    @cached_property
    def _tags(self) -> Tags:
        return Tags(self.whole.facts)

    @cached_property
    def _degree(self) -> Floats:
        return np.asarray(self.whole.facts.values.sum(1), dtype=float)

    @cached_property
    def _habits(self) -> Floats:
        """[role, measure]: its holders, and the shares of its facts that are their entity's only value or role."""
        values = self.whole.facts.values
        entity, role, count = entries(values, np.arange(values.shape[0]))
        facts, is_bare = np.maximum(total(role, count, values.shape[1]), 1), np.diff(values.indptr)[entity] == 1
        holders, single, bare = (total(role, part, len(facts)) for part in (count > 0, count == 1, count * is_bare))
        return np.column_stack([holders, single / facts, bare / facts])

    @cached_property
    def _shared_pairs(self) -> csr_array:
        """[role, role]: the pairs of nodes that both link."""
        links = self.whole.facts.links
        return (links.T @ links).tocsr()

    def _implications(self, triples: Triples, hidden: Triples) -> list[Floats]:
        """The pair's other links, how far they come with the relation, and how often its pairs have such links."""
        links, size = self.whole.facts.links, len(triples)
        row, role, _ = self._links(triples)
        is_same, is_swapped = (triples.subject == hidden.end(side) for side in (0, 1))
        is_same, is_swapped = (
            is_same & (triples.object == hidden.object),
            is_swapped & (triples.object == hidden.subject),
        )
        is_visible = role != np.where(is_same | is_swapped, 2 * hidden.relation + is_swapped, -1)[row]
        row, role, shared = row[is_visible], role[is_visible], self._shared_pairs
        is_own = (is_same & (triples.relation == hidden.relation))[row]
        share = (cells(shared, 2 * triples.relation[row], role) - is_own) / (shared.diagonal()[role] + 2)
        in_company = (links.T @ (np.diff(links.indptr) > 1)) / np.maximum(shared.diagonal(), 1)
        return [total(row, role >= 0, size), greatest(row, share, size), in_company[2 * triples.relation]]

    def _shared_neighbours(self, triples: Triples) -> Floats:
        """[triple, measure]: their number, and the same with hubs counting less. Only so many are looked at."""
        facts, nodes = self.whole.facts, len(self._degree)
        first = np.searchsorted(facts.pairs, np.arange(nodes + 1) * nodes)
        count, ends = np.diff(first), np.stack([triples.subject, triples.object])
        near, far = np.where(count[ends[0]] <= count[ends[1]], ends, ends[::-1])
        row, place = runs(first[near], np.minimum(count[near], _MOST_NEIGHBOURS))
        between = facts.pairs[place] % nodes
        is_shared = (
            (find(far[row] * nodes + between, facts.pairs) >= 0) & (between != far[row]) & (between != near[row])
        )
        return np.column_stack([total(row, is_shared * weight, len(triples)) for weight in (1, 1 / count[between])])

    def _remarks(self, triples: Triples, fits: list[Fit]) -> pl.Series:
        facts = self.whole.facts

        def words(role: int, tag: int, is_better_reversed: bool) -> str:
            own = facts.numbering.role(role)
            said = "little else in the graph bears it out"
            if tag >= 0:
                has = facts.tag_words(tag)
                said = f"its {own.side.name.lower()} is {has} in the graph, which is rare for {own.with_article}"
            return said + "; it would fit better reversed" * is_better_reversed

        subject, value = fits
        side = ((value.lift < subject.lift) & (value.oddest >= 0)) | (subject.oddest < 0)
        gains = np.stack([fit.reversed_lift - fit.lift for fit in fits])
        tag = np.where(side, value.oddest, subject.oddest)
        return text_by_keys(
            words, 2 * triples.relation + side, tag, (gains.min(0) >= 0) & (gains.sum(0) > _PLAINLY_BETTER)
        )


def _some_of(originals: Triples, random: np.random.Generator) -> Triples:
    """An error stands in place of the right fact as often as beside it. The others get ends that match no node."""
    subject, value = np.where(random.random(len(originals)) < 0.5, [originals.subject, originals.object], -1)
    return Triples(subject, originals.relation, value, originals.entities)


def _spoiled(facts: Triples, random: np.random.Generator) -> Triples:
    """Each is reversed, or gets another subject, object or relation."""
    size, fault = len(facts), random.integers(4, size=len(facts))
    # An entity is drawn as often from all of them as by its number of facts.
    stranger = np.where(
        random.random(size) < 0.5, random.integers(facts.entities, size=size), random.permutation(facts.object)
    )
    return Triples(
        np.choose(fault, [facts.object, stranger, facts.subject, facts.subject]),
        np.where(fault == 3, random.permutation(facts.relation), facts.relation),
        np.choose(fault, [facts.subject, facts.object, stranger, facts.object]),
        facts.entities,
    )
