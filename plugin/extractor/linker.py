"""Spot names in text, and propose entities for them from labels, popularity and coherence."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from kgpop.extractor.sentences import Span
from kgpop.selection.joint import Links
from kgpop.shapes.arrays import Floats, Ints, best_rows, cells, greatest, matches, numbered, ranks, total
from kgpop.shapes.columns import strings

LINKS = 3
_CONSIDERED = 8
_LEAST_LIKENESS = 0.4
# A name that is this like a label is as likely to mean none of the graph's entities.
_EVEN_LIKENESS = 0.75
_SHARPNESS = 12
_COHERENCE = 3
_BATCH = 200
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff"
_INSIDE_WORD = re.compile(rf"[^\W{_UNSPACED}]{{2}}")


def _plain(name: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", letters))


def _unqualified(label: str) -> str:
    """`Mercury (planet)` and `Paris, Texas` are mostly called Mercury and Paris."""
    return re.split(r" \(|, |（|\[", label)[0] or label


def _lower(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "I").lower()


def _spans(text: str, lowered: str, names: list[str], common: set[str]) -> list[Span]:
    spans: list[Span] = []
    places = ((start, name) for name in names for start in _starts(lowered, name))
    for start, name in sorted(places, key=lambda place: (place[0], -len(place[1]))):
        end = start + len(name)
        is_cut = any(at and _INSIDE_WORD.match(text, at - 1) for at in (start, end))
        is_name = name in common or " " in name or not text[start:end].islower()
        if is_name and not is_cut and (not spans or start >= spans[-1][1]):
            spans.append((start, end))
    return spans


def _starts(text: str, name: str) -> Iterator[int]:
    start = -1
    while (start := text.find(name, start + 1)) >= 0:
        yield start


class Linker:
    def __init__(self, entity: Ints, labels: Sequence[str], neighbours: csr_array) -> None:
        """Each label's entity, and `neighbours[a, b]`, which is not 0 where the graph links two entities."""
        self._labels = [*labels, *map(_unqualified, labels)]
        self._entity, self._neighbours = np.tile(entity, 2), neighbours

    def spot(self, texts: Sequence[str]) -> list[list[Span]]:
        """The longest labels that stand in each text as whole words. One proper word needs its capital."""
        names = sorted({_lower(label) for label in self._labels if len(label) > 1})
        common, lowered = {label for label in self._labels if label == _lower(label)}, list(map(_lower, texts))
        found = strings(lowered).str.extract_many(names, overlapping=True).list.unique().to_list()
        return [_spans(*own, common) for own in zip(texts, lowered, found, strict=True)]

    def link(self, names: Sequence[str], sentence: Ints) -> Links:
        """The likeliest entities for each name. Scores leave room for the name meaning none of them."""
        distinct, name = np.unique([_plain(name) for name in names], return_inverse=True)
        option_name, entity, likeness = self._options(distinct.tolist())
        odds = np.exp(_SHARPNESS * (likeness - _EVEN_LIKENESS)) * self._popularity(entity)
        kept = ranks(option_name, odds) < _CONSIDERED
        mention, option = matches(name, option_name[kept])
        entity, odds = entity[kept][option], odds[kept][option]

        a, b = matches(sentence[mention], sentence[mention])
        linked = (mention[a] != mention[b]) & (cells(self._neighbours, entity[a], entity[b]) > 0)
        alone = odds / (total(mention, odds) + 1)[mention]
        odds *= 1 + _COHERENCE * greatest(a[linked], alone[b[linked]], len(odds))
        links = Links(mention, entity, odds / (total(mention, odds) + 1)[mention], np.zeros(len(odds), dtype=bool))
        return links[ranks(mention, odds) < LINKS]

    def _popularity(self, entity: Ints) -> Floats:
        return np.asarray(np.sqrt(1.0 + np.diff(self._neighbours.indptr)[entity]))

    def _options(self, names: list[str]) -> tuple[Ints, Ints, Floats]:
        """(name, entity, likeness), by the cosine of character n-grams of the name and the entity's labels."""
        forms, form = np.unique(np.array([_plain(label) for label in self._labels], dtype=object), return_inverse=True)
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
        known = vectorizer.fit_transform([*forms, *names, "any"])
        known, asked = known[: len(forms)].T.tocsr(), known[len(forms) : -1]
        parts = []
        for start in range(0, len(names), _BATCH):
            alike = (asked[start : start + _BATCH] @ known).tocoo()
            near = alike.data >= _LEAST_LIKENESS
            parts.append((alike.row[near] + start, alike.col[near], alike.data[near]))
        name, found, likeness = (np.concatenate(column) for column in zip(*parts, strict=True))
        row, label = matches(found, form)
        # A label that matches only without its qualifier is a little less likely.
        likeness = likeness[row] - 0.1 * (label >= len(form) // 2)
        option, first = numbered(name[row], self._entity[label])
        best = best_rows(option, likeness, len(first))
        return name[row][best].astype(np.int64), self._entity[label][best], likeness[best]
