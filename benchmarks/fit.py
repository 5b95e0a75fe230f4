"""Fit the confidence model. This is the only use of gold facts that is not an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import Bounds
from scipy.special import expit, logit

import kgpop
from benchmarks.examples import Examples, cases_of, examples_of
from benchmarks.inputs import ALL_TASKS, Inputs
from benchmarks.variants import ORIGINAL, Variants
from kgpop.confidence.estimate import Measurements
from kgpop.confidence.model import ConfidenceModel
from kgpop.confidence.regression import fit_logistic
from kgpop.confidence.verifier import Verifier
from kgpop.evidence import evidence_kinds
from kgpop.settings import MIN_CONFIDENCE, VERIFIER
from kgpop.shapes.arrays import Floats, Mask

# A task as it is counts as much as this many of its variants.
_ORIGINAL_WEIGHT = 5
_PULL = 3e-4
# What a user may expect whatever the tasks say: scores mean about what they claim, and a soft clue counts.
_LEAST_WEIGHTS = {
    "score": 0.8,
    "low_score": 0.3,
    "high_score": 0.3,
    "doubtful_link": 3,
    "soft_rule": 0.8,
    "soft_class": 0.8,
}
_LEAST_FOR_A_CLUE = 0.3
# Unlikely candidates count for less, as only the likely ones are ever accepted.
_UNLIKELY = 0.3
_MOST_EASY, _MOST_HARD = 500, 3_000
_WITH_TEXT = {"dbpedia": "with text, sampled answers of two", "llm-webnlg": ORIGINAL}


@dataclass(frozen=True)
class _Sample:
    columns: Floats
    right: Mask
    counts: Floats

    @classmethod
    def joined(cls, samples: Sequence["_Sample"]) -> "_Sample":
        return cls(*map(np.concatenate, zip(*(vars(sample).values() for sample in samples), strict=True)))


def fit_models(inputs: Inputs) -> dict[str | None, ConfidenceModel]:
    """For each task the model of all the others, and under None the model of all."""
    samples = {task: _sample(examples_of(inputs, task)) for task in ALL_TASKS}
    models = {out: _fit([samples[task] for task in ALL_TASKS if task != out]) for out in (None, *ALL_TASKS)}
    verified = {task: _verified(inputs, task, models[None]) for task in _WITH_TEXT}
    return {
        out: _with_entailment(model, _Sample.joined([sample for task, sample in verified.items() if task != out]))
        for out, model in models.items()
    }


def _sample(variants: list[Examples]) -> _Sample:
    """Each task counts alike, and each variant by its candidates that are right or look so."""
    random, samples = np.random.default_rng(0), []
    shares = np.array([_ORIGINAL_WEIGHT if one.variant == ORIGINAL else 1 for one in variants])
    for one, share in zip(variants, shares / shares.sum(), strict=True):
        is_easy = (one.best < 0.25) & ~one.right
        chance = np.where(
            is_easy, _MOST_EASY / max(is_easy.sum(), _MOST_EASY), _MOST_HARD / max((~is_easy).sum(), _MOST_HARD)
        )
        kept, size = random.random(len(chance)) < chance, (one.right | (one.best >= 0.5)).sum() + 100
        samples.append(_Sample(one.columns[kept].astype(float), one.right[kept], share / size / chance[kept]))
    return _Sample.joined(samples)


def _fit(samples: list[_Sample]) -> ConfidenceModel:
    sample, kinds = _Sample.joined(samples), evidence_kinds()
    signs = np.sign([kind.sign for kind in kinds])
    scale = signs * (np.sqrt(np.average(sample.columns**2, axis=0, weights=sample.counts)) + 0.2)
    least = np.array([_LEAST_WEIGHTS.get(kind.name, _LEAST_FOR_A_CLUE * kind.is_clue) for kind in kinds])
    columns, counts = sample.columns / scale, sample.counts
    for _ in range(3):
        # The optimiser's tolerance is made for a loss of this size.
        options = {"counts": 1e4 * counts / counts.sum(), "bounds": Bounds(least * np.abs(scale), np.inf)}
        weights = fit_logistic(columns, sample.right, np.full(len(kinds), 1e4 * _PULL), **options)
        counts = sample.counts * (_UNLIKELY + expit(columns @ weights) ** 2)
    return ConfidenceModel({kind.name: round(weight, 3) for kind, weight in zip(kinds, weights / scale, strict=True)})


def _verified(inputs: Inputs, task: str, model: ConfidenceModel) -> _Sample:
    """The candidates nearest the threshold, with the verifier's log-odds as a last column."""
    variants = Variants(inputs, task)
    variant = next(one for one in next(variants.by_graph())[1] if one.name == _WITH_TEXT[task])
    with kgpop.Gate(inputs.task(task).store, prepare=False) as gate:
        case, right = next(cases_of(gate, variant, variants))
        measured, open_rows = Measurements.of(case), np.flatnonzero(~case.known & ~case.forbidden)
        distance = np.abs(measured.odds(model) - logit(MIN_CONFIDENCE))[open_rows]
        rows, entailed = Verifier(VERIFIER).check(case, open_rows[np.argsort(distance, kind="stable")])
    return _Sample(np.column_stack([measured.columns.T[rows], entailed]), right[rows], np.ones(len(rows)))


def _with_entailment(model: ConfidenceModel, sample: _Sample) -> ConfidenceModel:
    odds = sample.columns[:, :-1] @ [model.weights[kind.name] for kind in evidence_kinds()]
    columns = np.column_stack([sample.columns[:, -1], np.ones(len(odds))])
    weight, offset = fit_logistic(columns, sample.right, np.ones(2), offset=odds)
    return replace(model, entailment={"weight": round(weight, 3), "offset": round(offset, 3)})
