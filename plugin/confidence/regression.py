"""Logistic regression with an offset, a penalty for each weight and bounds, which scikit-learn's does not have."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array
from scipy.special import expit

from kgpop.shapes.arrays import Floats, Ints, Mask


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


def own_influence(columns: csr_array, positive: Mask, pull: Floats, weights: Floats, rows: Ints) -> Floats:
    """How much lower each of some rows' log-odds would be had it been left out of the fit, by one Newton step."""
    if not len(rows):
        return np.zeros(0)
    share = expit(columns @ weights)
    variance, some = share * (1 - share), columns[rows].toarray()
    curvature = (columns.T @ columns.multiply(variance[:, None])).toarray() + np.diag(2 * pull)
    leverage = (some * np.linalg.solve(curvature, some.T).T).sum(1)
    return np.asarray(leverage * (positive - share)[rows] / (1 - leverage * variance[rows]))
