"""A maximum-entropy relation extractor on word features, trained by distant supervision."""

import re
import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from kgpop.extractor.sentences import Span
from kgpop.shapes.arrays import Floats, Ints

NO_RELATION = -1
FOLDS = 3
_RELATIONS_KEPT = 5
_LEAST_SCORE = 0.02
_MOST_FEATURES = 20_000
_MOST_EXAMPLES = 40_000
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\S")
# Against the penalty. The parameter for that has another name in each release of scikit-learn.
_DATA_WEIGHT = 5


def pair_features(text: str, spans: Sequence[Span], first: Span, second: Span) -> list[str]:
    """The words around two mentions. Names are masked, so that the model learns the wording."""

    def words(start: int, end: int) -> list[str]:
        found = []
        for inner in (span for span in spans if start <= span[0] and span[1] <= end):
            found += [*_WORD.findall(text[start : inner[0]].lower()), "NAME"]
            start = inner[1]
        return found + _WORD.findall(text[start:end].lower())

    before, between, after = words(0, first[0]), words(first[1], second[0]), words(second[1], len(text))
    clause = between[len(between) - between[::-1].index("NAME") :] if "NAME" in between else between
    return [
        f"names between {between.count('NAME')}",
        f"names before {min(before.count('NAME'), 2)}",
        f"distance {min(len(between) // 3, 6)}",
        f"all {' '.join(between)}",
        *(f"between {word}" for word in between),
        *(f"clause {word}" for word in clause),
        *(f"clause {a} {b}" for a, b in pairwise(clause)),
        *(f"before {word}" for word in before[-4:] if word != "NAME"),
        *(f"after {word}" for word in after[:3]),
    ]


def cross_fitted_scores(
    features: Sequence[list[str]], fold: Ints, example: Ints, label: Ints, weight: Floats
) -> tuple[Ints, Ints, Floats]:
    """(pair, label, score). `example`, `label` and `weight` list the training pairs.

    A fold's pairs are scored by a model that trained on the other folds alone. Otherwise known facts
    would look far surer than new ones, and mislead the confidence model.
    """
    vectorizer = CountVectorizer(analyzer=list, binary=True, max_features=_MOST_FEATURES, dtype=np.float32)
    inputs = vectorizer.fit_transform([*features, []])
    parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
    for held_out in range(FOLDS):
        training = np.flatnonzero(fold[example] != held_out)
        training, scored = training[:: len(training) // _MOST_EXAMPLES + 1], np.flatnonzero(fold == held_out)
        if (label[training] == NO_RELATION).all() or not len(scored):
            continue
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(max_iter=60)
            # A last pair without words states nothing, so there is a contrast even if all others state the same.
            rows, labels = np.append(example[training], len(features)), np.append(label[training], NO_RELATION)
            model.fit(inputs[rows], labels, _DATA_WEIGHT * np.append(weight[training], 1))
        for rows in np.array_split(scored, len(scored) // 10_000 + 1):
            scores = model.predict_proba(inputs[rows]) * (model.classes_ != NO_RELATION)
            best = np.argsort(-scores, axis=1)[:, :_RELATIONS_KEPT]
            row, place = np.nonzero(np.take_along_axis(scores, best, axis=1) >= _LEAST_SCORE)
            parts.append((rows[row], model.classes_[best[row, place]], scores[row, best[row, place]]))
    pair, predicted, score = (np.concatenate(column) for column in zip(*parts, strict=True))
    return pair, predicted, score
