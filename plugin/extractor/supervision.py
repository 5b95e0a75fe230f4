"""Distant supervision: a pair of mentions is taken to state what the graph has for its entities."""

from collections.abc import Sequence

import numpy as np

from kgpop.extractor.model import FOLDS, NO_RELATION, cross_fitted_scores
from kgpop.shapes.arrays import Floats, Ints, Mask, marked, matches, numbered

_NEGATIVES_PER_EXAMPLE = 3


class Supervision:
    """A label is the role of the first mention, so that the two directions compete."""

    def __init__(self, facts: Ints, first: Ints, second: Ints, sure: Mask) -> None:
        """`facts` has rows of subjects, relations and objects. The rest is by pair: its entities, and if surely so."""
        subject, relation, value = facts
        key, _ = numbered(np.concatenate([first, subject, value]), np.concatenate([second, value, subject]))
        self._pair, link = matches(key[: len(first)], key[len(first) :])
        self._role = np.append(2 * relation, 2 * relation + 1)[link]
        self._is_related, self._sure = marked(self._pair, len(first)), sure
        self._entities = np.minimum(first, second), np.maximum(first, second)
        self._is_described = np.isin(first, facts[::2]) & np.isin(second, facts[::2])
        self.stated_facts = int(sure[self._pair].sum())

    def scores(self, features: Sequence[list[str]]) -> tuple[Ints, Ints, Floats]:
        """(pair, role, score). A pair that the graph relates most likely states just that, and gets no other role."""
        if not self.stated_facts:
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        low, high = self._entities
        fold = (low * 40_503 + high * 65_599) % 104_729 % FOLDS
        pair, role, score = cross_fitted_scores(features, fold, *self._examples())
        key, _ = numbered(np.append(pair, self._pair), np.append(role, self._role))
        kept = ~self._is_related[pair] | np.isin(key[: len(pair)], key[len(pair) :])
        return pair[kept], role[kept], score[kept]

    def _examples(self) -> tuple[Ints, Ints, Floats]:
        """Pairs, labels and weights. Two entities count once, however often they meet."""
        # A pair that the graph lacks is often a new fact, above all where it says nothing of an entity. So only
        # some of the others stand for "no relation".
        unrelated = np.flatnonzero(~self._is_related & self._sure & self._is_described)
        unrelated = np.random.default_rng(0).permutation(unrelated)[: _NEGATIVES_PER_EXAMPLE * self.stated_facts]
        is_sure = self._sure[self._pair]
        pair = np.append(self._pair[is_sure], unrelated)
        label = np.append(self._role[is_sure], np.full(len(unrelated), NO_RELATION))
        same, _ = numbered(*(entity[pair] for entity in self._entities))
        return pair, label, 1 / np.bincount(same)[same]
