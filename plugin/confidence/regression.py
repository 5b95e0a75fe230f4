"""Logistic regression with an offset, a penalty for each weight and bounds, which scikit-learn's does not have."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array
from scipy.special import expit

from kgpop.shapes.arrays import Floats, Mask


def fit_logistic(
    columns: Floats | csr_array,
    positive: Mask,
    pull: Floats,
    *,
    offset: Floats | float = 0.0,
    counts: Floats | float = 1.0,
    bounds: Bounds | None = None,
) -> Floats:
    """Minimise the log loss of `offset + columns @ w`, plus Σ pull · w²."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = offset + columns @ weights
        value = (counts * (np.logaddexp(0, odds) - odds * positive)).sum() + pull @ weights**2
        return value, columns.T @ (counts * (expit(odds) - positive)) + 2 * pull * weights

    return np.asarray(minimize(loss, np.zeros(len(pull)), jac=True, method="L-BFGS-B", bounds=bounds).x)
