"""What verdicts on a random sample say of the precision, and of how low the threshold can be."""

import numpy as np
from scipy.special import betaincinv

from kgpop.candidates.verdicts import Verdicts
from kgpop.settings import MIN_CONFIDENCE
from kgpop.shapes.arrays import Floats, Mask

_INTERVAL = (0.05, 0.95)
# The confidences count as so many verdicts.
_TRUST_IN_CONFIDENCE = 3
_ENOUGH_VERDICTS, _AIM, _LOWEST, _STEP = 30, 0.88, 0.6, 0.02


def precision_at(threshold: float, own: Floats, accepted: Mask, verdicts: Verdicts) -> dict[str, float]:
    """`own` are the confidences without each candidate's own verdict."""
    sample = (verdicts.sampling > 0) & (own >= threshold)
    return _estimated(own[accepted], verdicts.right[sample], verdicts.sampling[sample])


def measured_threshold(own: Floats, is_open: Mask, verdicts: Verdicts) -> float:
    """The usual one, or lower as far as both the confidences and enough verdicts promise a high precision."""
    threshold, is_measured = MIN_CONFIDENCE, (verdicts.sampling > 0).sum() >= _ENOUGH_VERDICTS
    while is_measured and (lower := round(threshold - _STEP, 2)) >= _LOWEST:
        accepted = is_open & (own >= lower)
        if (
            not accepted.any()
            or min(own[accepted].mean(), precision_at(lower, own, accepted, verdicts)["estimate"]) < _AIM
        ):
            break
        threshold = lower
    return threshold


def _estimated(accepted: Floats, is_right: Mask, chance: Floats) -> dict[str, float]:
    """From the confidences of what is accepted, and the verdicts on a random sample of its like."""
    if not len(accepted):
        return {}
    expected = float(accepted.mean())
    if not len(is_right):
        return {"estimate": round(expected, 3)}
    # What the sample does not stand for counts as one more verdict, which is as sure as the least sure of them.
    weights = np.append(1 / chance, max(len(accepted) - (1 / chance).sum(), 0))
    share = np.average(np.append(is_right, accepted.min()), weights=weights)
    size = weights.sum() ** 2 / (weights**2).sum()
    right = size * share + _TRUST_IN_CONFIDENCE * expected
    wrong = size + _TRUST_IN_CONFIDENCE - right
    # The accepted ones are themselves only so many draws.
    shrink = len(accepted) / (len(accepted) + right + wrong)
    low, high = betaincinv(right * shrink + 0.5, wrong * shrink + 0.5, _INTERVAL)
    estimate = right / (right + wrong)
    bounds = {"estimate": estimate, "low": min(low, estimate), "high": max(high, estimate)}
    return {name: round(float(value), 3) for name, value in bounds.items()}
