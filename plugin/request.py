"""One call of a gate: its options, checked, and its input, read."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import polars as pl

from kgpop.errors import InputError
from kgpop.loaders.candidates import CandidateInput, paths_in, read_candidates
from kgpop.loaders.decisions import LabelInput, read_labels
from kgpop.loaders.side_files import MapEntry, MapInput, TextsInput, read_map, with_texts
from kgpop.progress import Progress, Stopwatch, silent
from kgpop.settings import TIME_LIMIT
from kgpop.shapes.terms import iri
from kgpop.workers import Workers


class Options(TypedDict, total=False):
    labels: LabelInput | None
    """A curator's verdicts."""
    min_confidence: float | None
    format: str | None
    default_confidence: float | None
    new_entities: str | None
    """A namespace for the names that match nothing."""
    texts: TextsInput | None
    """The text of each source."""
    map: MapInput | None
    """Relations for the names that the graph does not have."""
    strict: bool
    """Stop at a bad record, rather than reject it."""
    retract: bool
    """Remove the graph's facts that are labelled wrong."""
    time_limit: float
    """Seconds for the solver."""
    progress: Progress


@dataclass(frozen=True)
class Request:
    statements: pl.DataFrame
    labels: pl.DataFrame | None
    min_confidence: float | None
    new_entity_base: str | None
    time_limit: float
    retract: bool
    mapping: list[MapEntry]
    inputs: list[str]
    """The names of the candidates' files."""
    notes: list[str]
    timed: Stopwatch

    @classmethod
    def read(
        cls,
        candidates: CandidateInput,
        workers: Workers | None,
        /,
        *,
        labels: LabelInput | None = None,
        min_confidence: float | None = None,
        format: str | None = None,
        default_confidence: float | None = None,
        new_entities: str | None = None,
        texts: TextsInput | None = None,
        map: MapInput | None = None,
        strict: bool = False,
        retract: bool = False,
        time_limit: float = TIME_LIMIT,
        progress: Progress = silent,
    ) -> "Request":
        if not (0 <= (min_confidence or 0) <= 1 and 0 <= (default_confidence or 0) <= 1 and 0 <= time_limit < 1e9):
            raise InputError("confidences must be from 0 to 1, and the time limit a number of seconds")
        base, timed = new_entities and iri(new_entities, "--new-entities")[1:-1], Stopwatch(progress)
        with timed("read"):
            statements, notes = (
                read_candidates(candidates, format, default_confidence, strict=strict, workers=workers),
                [],
            )
            if texts is not None:
                statements, joined = with_texts(statements, texts)
                notes += ["no statement has a source that the texts name"] * (not joined)
            verdicts, mapping = None if labels is None else read_labels(labels), [] if map is None else read_map(map)
        inputs = [Path(path).name for path in paths_in(candidates)]
        return cls(statements, verdicts, min_confidence, base, time_limit, retract, mapping, inputs, notes, timed)
