"""`mine`: what a graph's relations require, as SHACL."""

from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import numpy as np
import polars as pl

from kgpop.candidates.relations import Relations
from kgpop.candidates.schema import Schema
from kgpop.connection import Connection, GraphInput, require_triples
from kgpop.errors import InputError
from kgpop.files import FilePath, write_file
from kgpop.knowledge.counts import STATISTICS
from kgpop.knowledge.surveying import survey_of
from kgpop.loaders.streams import open_source
from kgpop.notebook import table_html
from kgpop.presets import Preset, strategy_for
from kgpop.progress import Progress, silent
from kgpop.shapes.arrays import Mask
from kgpop.shapes.clues import Clues
from kgpop.shapes.document import shapes_document
from kgpop.shapes.kinds.base import UNLIMITED, Grade
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.kinds.limit import Limits
from kgpop.shapes.listing import Listing
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.survey import Scope
from kgpop.shapes.terms import expand, iri, legal_iri
from kgpop.sparql.graph import Graph
from kgpop.sparql.mining import largest, mine_statistics, relation_sizes
from kgpop.sparql.ontology import unenforced_axioms
from kgpop.sparql.shelf import Shelf

# These bound a shapes file. `populate` derives or mines what it lacks.
MOST_LISTED_PAIRS = 100_000
MOST_LISTED_COUNTS = 1_500_000


@dataclass(frozen=True)
class Mined:
    clues: Clues
    """Those that the shapes list."""
    all_clues: Clues
    listing: Listing
    notes: list[str]
    unenforced: dict[str, int]
    """How many axioms of each kind no clue stands for."""

    @cached_property
    def turtle(self) -> str:
        return shapes_document(self.clues, self.listing)

    @property
    def summary(self) -> dict[str, object]:
        counted = self.listing.statistics
        return {
            "relations": len(counted.relations),
            "triples": counted.triples,
            "entities": counted.entities,
            "hard": self.clues.counts(Grade.HARD),
            "soft": self.clues.counts(Grade.SOFT),
            "unenforced": self.unenforced,
            "notes": self.notes,
        }

    @property
    def relations(self) -> pl.DataFrame:
        """One row for each relation, the largest first: its sizes, its limits, and the roles that it excludes."""
        counted, most_values = self.listing.statistics, self.clues[Limits]
        limits = [
            None if most == UNLIMITED else f"{most} ({'hard' if most == hard else 'soft'})"
            for most, hard in zip(np.minimum(most_values.hard, most_values.soft), most_values.hard, strict=True)
        ]
        excluded = (self.clues[Exclusions].grades == Grade.HARD).sum(1)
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

        write_file(path, clues_page(self.all_clues, self.listing))

    def _repr_html_(self) -> str:
        return table_html(self.summary, self.relations)


def mine(
    graph: GraphInput,
    *,
    relations: FilePath | Iterable[str] | None = None,
    preset: Preset = "default",
    executor: Executor | None = None,
    progress: Progress = silent,
) -> Mined:
    """Mine clues for all relations that state facts, or for `relations`: IRIs or names, or a file with one a line."""
    strategy, chosen = strategy_for(preset), None if relations is None else _relation_list(relations)
    with closing(Connection.to(graph).open(executor)) as opened:
        require_triples(opened)
        if chosen is not None:  # its counts and samples are not those of the whole graph
            opened.shelf = Shelf()
        progress("mine", 0, None)
        sizes, notes = _sizes(opened, None if chosen is None else _relations(opened, chosen))
        counted = mine_statistics(opened, largest(sizes))[0]
        opened.shelf.put({STATISTICS: counted.to_table()})
        budget = 2 * MOST_LISTED_COUNTS - 4 * counted.shared_pairs.nnz
        counted = _largest_within(counted, counted.overlap.astype(bool).toarray(), budget)
        scope = Scope(survey_of(opened, counted), counted.relations, counted.relations)
        clues = strategy.enforced(Clues(strategy.mine(scope)))
        unenforced = unenforced_axioms(opened, scope.survey.ontology)
        notes += opened.workers.take_notes() if opened.workers else []
    if unenforced:
        notes.append(f"these axioms are not enforced: {', '.join(f'{n:,} {name}' for name, n in unenforced.items())}")
    exclusions = clues[Exclusions]
    covered = frozenset(_largest_within(counted, exclusions.grades > 0, 2 * MOST_LISTED_PAIRS).relations)
    if len(covered) < len(sizes):
        notes.append(
            f"the shapes list exclusions among the {len(covered):,} largest of {len(sizes):,} relations;"
            " populate works out the others when it needs them"
        )
    listed = replace(exclusions, grades=exclusions.grades * np.outer(*[scope.roles_of(covered)] * 2))
    return Mined(
        Clues([listed if kind is exclusions else kind for kind in clues.kinds]),
        clues,
        Listing(counted, covered),
        notes,
        unenforced,
    )


def _sizes(graph: Graph, chosen: set[str] | None) -> tuple[dict[str, int], list[str]]:
    """Turtle cannot name an illegal IRI, so such a relation of an endpoint's is left for `populate` to mine."""
    sizes = {name: size for name, size in relation_sizes(graph, chosen).items() if legal_iri(name) == name}
    if not (chosen and (absent := sorted(chosen - sizes.keys()))):
        return sizes, []
    if not sizes:
        raise InputError(f"{graph.name} has none of the chosen relations, such as {absent[0]}")
    return sizes, [f"the graph lacks {len(absent)} of the chosen relations, such as {absent[0]}"]


def _largest_within(statistics: Statistics, cells: Mask, budget: int) -> Statistics:
    """The most relations, from the largest down, among whose roles at most `budget` cells are marked."""
    if cells.sum() <= budget:
        return statistics
    order = np.argsort(-statistics.facts[::2], kind="stable")
    roles = np.stack([2 * order, 2 * order + 1], axis=1).ravel()
    used = 2 * np.tril(cells[np.ix_(roles, roles)]).sum(1).cumsum()[1::2]
    return statistics.over([statistics.relations[n] for n in np.sort(order[used <= budget])])


def _relation_list(relations: FilePath | Iterable[str]) -> dict[str, str]:
    """The place of each name."""
    if not isinstance(relations, str | PathLike):
        return dict.fromkeys(relations, "relations")
    with open_source(relations) as source:
        lines = [(number, line.strip()) for number, line in enumerate(source.lines(), 1)]
    if not (listed := {line: f"{source.name}, line {n}" for n, line in lines if line and line[0] != "#"}):
        raise source.error("it lists no relation")
    return listed


def _relations(graph: Graph, places: dict[str, str]) -> set[str]:
    known, found = Relations(graph, Schema(graph)), set()
    for name, place in places.items():
        if ":" in name:
            found.add(iri(expand(name), place))
        elif ways := known.match(name):
            found.update(match.relation for match in ways[0])
        else:
            raise InputError(f"{place}: {name!r} matches none of the graph's relations")
    return found
