"""Learn to tell real facts from spoiled ones."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import Bounds

from kgpop.confidence.regression import fit_logistic
from kgpop.shapes.arrays import Floats

# With so many real examples, trees and a line have an equal say. With few, trees learn the graph's errors by heart.
_EVEN_SAY = 3_000
_ENOUGH_FOR_A_LINE = 30_000
_PULL = 10


def log_ratios(real: Floats, spoiled: Floats, judged: Floats, directions: Sequence[int]) -> Floats:
    """For each judged row, ln(how much likelier it is among real facts). A measure with a direction keeps to it."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    examples, is_real = np.vstack([real, spoiled]), np.arange(len(real) + len(spoiled)) < len(real)
    trees = HistGradientBoostingClassifier(
        learning_rate=0.15, l2_regularization=_PULL, monotonic_cst=directions, early_stopping=False, random_state=0
    )
    by_trees, share = trees.fit(examples, is_real).decision_function(judged), len(real) / (len(real) + _EVEN_SAY)

    some = slice(None, None, len(examples) // _ENOUGH_FOR_A_LINE + 1)
    centre, spread = np.arcsinh(examples[some]).mean(0), np.arcsinh(examples[some]).std(0) + 0.1

    def with_ones(rows: Floats) -> Floats:
        return np.column_stack([(np.arcsinh(rows) - centre) / spread, np.ones(len(rows))])

    signs = np.append(directions, 0)
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    weights = fit_logistic(with_ones(examples[some]), is_real[some], np.full(len(signs), _PULL / 10), bounds=bounds)
    return np.asarray(share * by_trees + (1 - share) * (with_ones(judged) @ weights) + np.log(len(spoiled) / len(real)))
