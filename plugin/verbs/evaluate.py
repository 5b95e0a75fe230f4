"""`evaluate`: decisions against gold facts."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from kgpop.errors import InputError
from kgpop.files import FilePath, write_file
from kgpop.loaders.decisions import read_decisions, read_triples_table
from kgpop.loaders.evident import evident_value
from kgpop.loaders.fields import TRIPLE_FIELDS
from kgpop.loaders.rdf import FORMATS, read_triples
from kgpop.loaders.registry import sniff
from kgpop.loaders.statements import flagged, from_cells, refuse_problems, with_triple_checked
from kgpop.loaders.streams import open_source
from kgpop.notebook import table_html
from kgpop.shapes.arrays import Floats
from kgpop.shapes.columns import mapped, matching
from kgpop.shapes.literals import by_value
from kgpop.shapes.terms import LITERAL, NAME, TRIPLE, as_iri, literal

TOP = (10, 100, 1000)


@dataclass(frozen=True)
class Scores:
    """Of the accepted triples. Recall counts all gold facts that the graph did not hold already."""

    name: str
    accepted: int
    right: int
    precision: float
    recall: float
    f1: float
    peak_f1: float
    """The best F1 along the ranking by weight."""
    top: dict[int, float]
    """The precision of the first n, for each n that the ranking reaches."""


@dataclass(frozen=True)
class Evaluation:
    scores: list[Scores]
    curves: list[tuple[Floats, Floats]]
    """Recall and precision along each ranking."""

    @property
    def table(self) -> pl.DataFrame:
        rows = [{**vars(scores), **{f"top_{n}": scores.top.get(n) for n in TOP}} for scores in self.scores]
        return pl.DataFrame([{name: value for name, value in row.items() if name != "top"} for row in rows])

    def save_plot(self, path: FilePath) -> None:
        """The precision-recall curves, in the image format of the file's suffix."""
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise InputError('a plot needs matplotlib: run `pip install ".[plot]"` in the clone') from None
        figure, image = Figure(figsize=(6, 4.5), layout="constrained"), io.BytesIO()
        axes = figure.subplots()
        lines = [axes.plot(*curve)[0] for curve in self.curves]
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.legend(
            lines, [f"{scores.name} (peak F1 {scores.peak_f1:.1%})".replace("$", r"\$") for scores in self.scores]
        )
        try:
            figure.savefig(image, format=Path(path).suffix[1:] or "png", dpi=150)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        write_file(path, image.getvalue())

    def _repr_html_(self) -> str:
        return table_html({}, self.table)


Decisions = FilePath | pl.DataFrame


def evaluate(decisions: Decisions | Iterable[Decisions], gold: FilePath) -> Evaluation:
    """Score decisions files, or the `decisions` of results, against gold facts in RDF or a table."""
    facts = _comparable(_gold(gold)).select(TRIPLE).unique()
    scores, curves = [], []
    for n, one in enumerate([decisions] if isinstance(decisions, str | PathLike | pl.DataFrame) else decisions, 1):
        table, name = (one, f"decisions {n}") if isinstance(one, pl.DataFrame) else (read_decisions(one), str(one))
        table = _comparable(table)
        wanted = max(len(facts.join(table.filter(decision="known"), on=TRIPLE, how="anti")), 1)
        ranked = table.filter(decision="accepted").sort("weight", "confidence", descending=True, maintain_order=True)
        ranked = ranked.join(facts.with_columns(gold=True), on=TRIPLE, how="left", maintain_order="left")
        right, count = np.append([0], ranked["gold"].is_not_null().cum_sum()), np.arange(len(ranked) + 1)
        precision, recall, f1 = right / np.maximum(count, 1), right / wanted, 2 * right / (count + wanted)
        top = {size: float(precision[size]) for size in TOP if size <= len(ranked)}
        totals = map(float, (precision[-1], recall[-1], f1[-1], f1.max()))
        scores.append(Scores(name, len(ranked), int(right[-1]), *totals, top))  # type: ignore[call-arg, arg-type]
        curves.append((recall[1:], precision[1:]))
    return Evaluation(scores, curves)


def _gold(path: FilePath) -> pl.DataFrame:
    with open_source(path) as source:
        if source.suffix in FORMATS or sniff(source) == "rdf":
            facts = read_triples(source)
        else:
            facts = with_triple_checked(from_cells(read_triples_table(source, TRIPLE_FIELDS)))
            facts = facts.with_columns(
                mapped(facts[part], partial(_gold_term, is_object=part == "object")) for part in TRIPLE
            )
            is_named = matching(facts["subject"], r"^\?") | matching(facts["predicate"], r"^\?")
            refuse_problems(
                flagged(facts, is_named, "gold facts need IRIs, as there is no graph to match names in"),
                f"{source.name}, line",
            )
    if facts.is_empty():
        raise source.error("there are no gold facts in it")
    return facts


def _gold_term(cell: str, *, is_object: bool) -> str:
    if not cell.startswith(NAME):
        return cell
    text = cell[len(NAME) :]
    if (term := as_iri(text)) or not is_object:
        return term or cell
    return text if re.fullmatch(LITERAL, text) else str(evident_value(text) or literal(text))


def _comparable(triples: pl.DataFrame) -> pl.DataFrame:
    """With one spelling for each IRI and each value."""
    triples = triples.with_columns(
        mapped(triples[part], lambda term: unquote(term) if term[0] == "<" else term) for part in TRIPLE
    )
    return triples.with_columns(by_value(triples["object"]))
