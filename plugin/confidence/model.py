"""The confidence model: a weight for each kind of evidence, and what earlier batches and verdicts have taught it."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from kgpop.evidence import Evidence
from kgpop.evidence.track_record import Tallies
from kgpop.files import FilePath, write_file
from kgpop.loaders.streams import open_source
from kgpop.shapes.arrays import Floats

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("shipped.json")
_LARGEST = 1e12
Offsets = Mapping[str, float]


@dataclass(frozen=True)
class ConfidenceModel:
    """The log-odds of a candidate are the weighted sum of its evidence, plus the offsets that apply to it."""

    weights: Mapping[str, float]
    entailment: Mapping[str, float] = field(default_factory=dict)
    """The `weight` and the `offset` of an entailment model's log-odds."""
    offset: float = 0.0
    extractors: Offsets = field(default_factory=dict)
    relations: Offsets = field(default_factory=dict)
    record: Tallies = field(default_factory=dict)
    batches: tuple[str, ...] = ()
    """A digest of each batch in the record, so that none counts twice."""
    verdicts: tuple[str, ...] = ()
    """The same for each verdict that it has learned from."""

    @classmethod
    def load(cls, path: FilePath) -> "ConfidenceModel":
        with open_source(path) as source:
            try:
                return cls._parsed(json.loads("".join(source.text())))
            except json.JSONDecodeError as error:
                raise source.error(f"this is not valid JSON ({error.msg})", error.lineno) from None
            except _NewerFormat as error:
                raise source.error(f"its format version is {error}, and this kgpop reads {FORMAT_VERSION}") from None
            except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
                cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
                raise source.error(f"this is not a model that --save-model wrote: {cause}") from None

    @classmethod
    def _parsed(cls, saved: Any) -> "ConfidenceModel":
        if saved["format"] != FORMAT_VERSION:
            raise _NewerFormat(saved["format"])
        record = {
            (_name(check), _name(extractor), _name(relation)): (_number(outcomes), abs(_number(weight)))
            for check, extractor, relation, outcomes, weight in saved.get("record", ())
        }
        parts = {name: _numbers(saved.get(name, {})) for name in ("entailment", "extractors", "relations")}
        batches, verdicts = (tuple(map(_name, saved.get(name, ()))) for name in ("batches", "verdicts"))
        offset = _number(saved.get("offset", 0))
        return cls(
            _numbers(saved["weights"]), offset=offset, record=record, batches=batches, verdicts=verdicts, **parts
        )

    def save(self, path: FilePath) -> None:
        """As JSON, with one line for each number."""
        saved: dict[str, object] = {"format": FORMAT_VERSION, "offset": round(self.offset, 4)}
        for name in ("weights", "entailment", "extractors", "relations"):
            saved[name] = {key: round(value, 4) for key, value in getattr(self, name).items()}
        saved |= {"batches": self.batches, "verdicts": self.verdicts}
        rows = [json.dumps([*key, *np.round(sums, 4)], ensure_ascii=False) for key, sums in sorted(self.record.items())]
        record = "[\n  " + ",\n  ".join(rows) + "\n ]" if rows else "[]"
        write_file(path, json.dumps(saved, indent=1, ensure_ascii=False)[:-2] + f',\n "record": {record}\n}}\n')

    def weights_of(self, evidence: Sequence[type[Evidence]]) -> Floats:
        return np.array([self.weights.get(kind.name, kind.sign) for kind in evidence], dtype=float)

    def with_batch(self, name: str, tallies: Tallies) -> "ConfidenceModel":
        if name in self.batches:
            return self
        record = dict(self.record)
        for key, (outcomes, weight) in tallies.items():
            if weight:
                before = record.get(key, (0, 0))
                record[key] = before[0] + outcomes, before[1] + weight
        return replace(self, record=record, batches=(*self.batches, name))


ModelInput = ConfidenceModel | FilePath


class _NewerFormat(Exception):
    pass


@cache
def shipped_model() -> ConfidenceModel:
    return ConfidenceModel.load(SHIPPED)


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{str(value)[:40]} is not a number")
    if abs(value) > _LARGEST:
        raise ValueError(f"{value:.3g} is too large")
    return float(value)


def _name(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{str(value)[:40]} is not a name")
    return value


def _numbers(values: Any) -> dict[str, float]:
    return {name: _number(value) for name, value in values.items()}
