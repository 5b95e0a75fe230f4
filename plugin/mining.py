"""`mine`: what a graph's relations require, as SHACL."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

import numpy as np
import polars as pl

from kgpop.arrays import Mask
from kgpop.connection import Connection, GraphInput, require_triples
from kgpop.errors import InputError
from kgpop.files import FilePath, write_file
from kgpop.loaders.rdf import read_triples
from kgpop.loaders.streams import open_source
from kgpop.notebook import table_html
from kgpop.presets import Paper, Preset, paper_settings
from kgpop.progress import Progress, silent
from kgpop.shapes.clues import UNLIMITED, Clues, Grade
from kgpop.shapes.evidence import Evidence
from kgpop.shapes.grading import graded_clues, overlap_clues
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.reading import Shapes, parse_turtle
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.terms import expand, iri
from kgpop.shapes.writing import shapes_document
from kgpop.sparql.mining import largest, mine_ontology, mine_statistics, relation_sizes

# These bound a shapes file. `populate` derives or mines what it lacks.
MOST_LISTED_PAIRS = 100_000
MOST_LISTED_COUNTS = 1_500_000


@dataclass(frozen=True)
class Mined:
    clues: Clues
    """Those that the shapes list."""
    evidence: Evidence
    ontology: Ontology
    notes: list[str]

    @cached_property
    def turtle(self) -> str:
        return shapes_document(self.clues.shapes(), self.ontology, self.evidence)

    @property
    def summary(self) -> dict[str, object]:
        counted = self.evidence.statistics
        return {
            "relations": len(counted.relations),
            "triples": int(counted.facts[::2].sum()),
            "entities": counted.entities,
            "hard": self.clues.counts(Grade.HARD),
            "soft": self.clues.counts(Grade.SOFT),
            "notes": self.notes,
        }

    @property
    def relations(self) -> pl.DataFrame:
        """One row for each relation, the largest first: its sizes, its limits, and the roles that it excludes."""
        counted, clues = self.evidence.statistics, self.clues
        limit = np.minimum(clues.limits[Grade.HARD], clues.limits[Grade.SOFT])
        limits = [
            None if most == UNLIMITED else f"{most} ({'hard' if most == hard else 'soft'})"
            for most, hard in zip(limit, clues.limits[Grade.HARD], strict=True)
        ]
        excluded = (clues.exclusions == Grade.HARD).sum(1)
        columns = {
            "relation": pl.Series(counted.relations, dtype=pl.String),
            "triples": counted.facts[::2],
            "subjects": counted.sizes[::2],
            "objects": counted.sizes[1::2],
            "max_objects": pl.Series(limits[::2], dtype=pl.String),
            "max_subjects": pl.Series(limits[1::2], dtype=pl.String),
            "hard_exclusions": excluded[::2] + excluded[1::2],
        }
        return pl.DataFrame(columns).sort("triples", descending=True, maintain_order=True)

    def save(self, path: FilePath) -> None:
        write_file(path, self.turtle)

    def save_html(self, path: FilePath) -> None:
        from kgpop.review.clues_page import clues_page

        write_file(path, clues_page(self.clues, self.evidence))

    def _repr_html_(self) -> str:
        return table_html(self.summary, self.relations)


def mine(
    graph: GraphInput,
    *,
    relations: FilePath | Iterable[str] | None = None,
    preset: Preset = "default",
    progress: Progress = silent,
) -> Mined:
    """Mine clues for all relations that state facts, or for `relations`: IRIs, or a file with one a line."""
    paper, notes = paper_settings(preset), []
    chosen = None if relations is None else _relation_list(relations)
    opened = Connection.to(graph).open()
    require_triples(opened)
    progress("mine", 0, None)
    sizes = relation_sizes(opened, chosen)
    if chosen and (absent := sorted(chosen - sizes.keys())):
        if not sizes:
            raise InputError(f"{opened.name} has none of the chosen relations, such as {absent[0]}")
        notes.append(f"the graph lacks {len(absent)} of the chosen relations, such as {absent[0]}")
    statistics = mine_statistics(opened, largest(sizes))
    ontology = Ontology() if paper else mine_ontology(opened)
    counts = statistics.overlap.astype(bool)
    statistics = _largest_within(statistics, counts.toarray(), 2 * MOST_LISTED_COUNTS - 4 * statistics.shared_pairs.nnz)
    clues = derive_clues(statistics, ontology, paper, np.ones(len(statistics.sizes), dtype=bool))
    covered = frozenset(_largest_within(statistics, clues.exclusions > 0, 2 * MOST_LISTED_PAIRS).relations)
    if len(covered) < len(sizes):
        notes.append(
            f"the shapes list exclusions among the {len(covered):,} largest of {len(sizes):,} relations;"
            " populate works out the others when it needs them"
        )
    listed = np.repeat([name in covered for name in statistics.relations], 2).astype(bool)
    return Mined(
        clues.only(np.outer(listed, listed), np.ones_like(listed)), Evidence(statistics, covered), ontology, notes
    )


def derive_clues(statistics: Statistics, ontology: Ontology, paper: Paper | None, wanted: Mask) -> Clues:
    if paper is None:
        return graded_clues(statistics, ontology, wanted)
    clues = overlap_clues(statistics, paper.conflict_threshold, paper.unique_threshold, soft=paper.style == "soft")
    return clues.of_kinds(paper.clues)


def _largest_within(statistics: Statistics, cells: Mask, budget: int) -> Statistics:
    """The most relations, from the largest down, among whose roles at most `budget` cells are marked."""
    if cells.sum() <= budget:
        return statistics
    order = np.argsort(-statistics.facts[::2], kind="stable")
    roles = np.stack([2 * order, 2 * order + 1], axis=1).ravel()
    used = 2 * np.tril(cells[np.ix_(roles, roles)]).sum(1).cumsum()[1::2]
    return statistics.over([statistics.relations[n] for n in np.sort(order[used <= budget])])


def _relation_list(relations: FilePath | Iterable[str]) -> set[str]:
    if not isinstance(relations, str | PathLike):
        return {iri(expand(name), "relations") for name in relations}
    with open_source(relations) as source:
        lines = [(number, line.strip()) for number, line in enumerate(source.lines(), 1)]
        listed = {iri(expand(line), f"{source.name}, line {n}") for n, line in lines if line and line[0] != "#"}
    if not listed:
        raise source.error("it lists no relation")
    return listed


ShapesInput = FilePath | Mined | Iterable[FilePath | Mined]


def read_shapes(shapes: ShapesInput) -> Shapes:
    def read(file: FilePath | Mined) -> Shapes:
        if isinstance(file, Mined):
            return Shapes.from_triples(parse_turtle(file.turtle), "the mined shapes")
        with open_source(file) as source:
            return Shapes.from_triples(read_triples(source), source.name)

    return Shapes.combine(map(read, [shapes] if isinstance(shapes, str | PathLike | Mined) else shapes))
