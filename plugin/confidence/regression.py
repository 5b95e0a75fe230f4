"""Logistic regression that is pulled towards prior weights, which scikit-learn's cannot be."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from kgpop.shapes.arrays import Floats, Mask


def fit_logistic(
    columns: Floats,
    positive: Mask,
    prior: Floats,
    pull: Floats,
    *,
    offset: Floats | float = 0.0,
    counts: Floats | float = 1.0,
    bounds: Bounds | None = None,
) -> Floats:
    """Minimise the log loss of `offset + columns @ w`, plus Σ pull · (w - prior)²."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, away = offset + columns @ weights, weights - prior
        value = (counts * (np.logaddexp(0, odds) - odds * positive)).sum() + pull @ away**2
        return value, columns.T @ (counts * (expit(odds) - positive)) + 2 * pull * away

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x)


def standardised(columns: Floats) -> tuple[Floats, Floats]:
    """The columns with mean 0 and spread 1, and the spread that they had."""
    spread = np.maximum(columns.std(0), 1e-3)
    return (columns - columns.mean(0)) / spread, spread
