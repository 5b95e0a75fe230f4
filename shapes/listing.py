"""The counts behind a shapes file's clues, as RDF at its end, so that `populate --shapes` need not scan the graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array, triu

from kgpop.errors import InputError
from kgpop.shapes.statistics import MOST_VALUES, Statistics, tally
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import KGP, VOID

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Listing:
    statistics: Statistics
    covered: frozenset[str]
    """The relations whose exclusions among each other the file lists. It lists every relation's limits."""
    version: int = FORMAT_VERSION

    @cached_property
    def ruled(self) -> frozenset[str]:
        """The relations whose other clues it lists. Format 1 had none of those, so they are mined beside it."""
        return frozenset(self.statistics.relations if self.version > 1 else ())

    def to_turtle(self, prefixes: Prefixes) -> Iterator[str]:
        counted = self.statistics
        yield (
            "# Evidence. A list holds key:count. The key of a role is 2 * kgp:number, plus 1 for its objects.\n"
            f"<urn:kgpop:evidence> a kgp:Evidence, void:Dataset ; kgp:formatVersion {FORMAT_VERSION} ;"
            f" void:entities {counted.entities} .\n"
        )
        values, overlaps = _lists(counted.cardinality), _lists(triu(counted.overlap, 1, format="csr"))
        pairs = _lists(counted.shared_pairs)
        for n, relation in enumerate(counted.relations):
            yield (
                f"\n<urn:kgpop:evidence> void:propertyPartition [ void:property {prefixes.shorten(relation)} ;\n"
                f"  kgp:number {n} ; kgp:covered {str(relation in self.covered).lower()} ;"
                f" void:triples {counted.facts[2 * n]} ;\n"
                f"  void:distinctSubjects {counted.sizes[2 * n]} ; kgp:objectEntities {counted.sizes[2 * n + 1]} ;\n"
                f'  kgp:subjectCardinalities "{values[2 * n]}" ;\n'
                f'  kgp:objectCardinalities "{values[2 * n + 1]}" ;\n'
                f'  kgp:subjectOverlaps "{overlaps[2 * n]}" ;\n'
                f'  kgp:objectOverlaps "{overlaps[2 * n + 1]}" ;\n'
                f'  kgp:sharedPairs "{pairs[n]}" ] .\n'
            )

    @classmethod
    def from_triples(cls, triples: pl.DataFrame, file: str) -> "Listing | None":
        def column(predicate: str) -> pl.DataFrame:
            text = pl.col("object").str.extract(r'^"([^"]*)"').fill_null(pl.col("object"))
            return triples.filter(predicate=predicate).select("subject", text)

        def matrix(predicates: tuple[str, ...], height: int, width: int) -> csr_array:
            parts = [
                column(predicate).join(numbers, on="subject").with_columns(row=len(predicates) * pl.col("n") + side)
                for side, predicate in enumerate(predicates)
            ]
            cells = pl.concat(parts).filter(pl.col("object") != "").select("row", pl.col("object").str.split(" "))
            cells = cells.explode("object").drop_nulls()
            key, count = cells["object"].str.split_exact(":", 1).struct.unnest().cast(pl.UInt32)
            if count.has_nulls():
                raise ValueError
            return tally(cells["row"], key, count, (height, width))

        versions = column(KGP.formatVersion)["object"].to_list()
        if not versions:
            return None
        if versions not in (["1"], ["2"]):
            raise InputError(f"{file}: its format is {versions[0]}, which needs a newer kgpop")
        try:
            numbers = column(KGP.number).select("subject", n=pl.col("object").cast(pl.Int64))
            named = column(VOID.property).join(numbers, on="subject").sort("n")
            if named["n"].to_list() != list(range(len(numbers))):
                raise ValueError
            roles = 2 * len(named)
            cardinality = matrix((KGP.subjectCardinalities, KGP.objectCardinalities), roles, MOST_VALUES)
            above = matrix((KGP.subjectOverlaps, KGP.objectOverlaps), roles, roles)
            sizes = np.bincount(cardinality.tocoo().row, cardinality.data, roles).astype(np.int64)
            overlap = (above + above.T + diags_array(sizes, shape=above.shape, dtype=np.int64)).tocsr()
            entities = int(column(VOID.entities)["object"].item())
            pairs = matrix((KGP.sharedPairs,), len(named), roles)
        except (ValueError, pl.exceptions.PolarsError):
            raise InputError(f"{file}: the evidence at its end is damaged; mine again, or delete it all") from None
        covered = named.join(column(KGP.covered).filter(object="true"), on="subject", how="semi")["object"]
        statistics = Statistics(named["object"].to_list(), entities, overlap, cardinality, pairs)
        return cls(statistics, frozenset(covered), int(versions[0]))


def _lists(matrix: csr_array) -> list[str]:
    matrix = matrix.sorted_indices()
    cells = [f"{key}:{count}" for key, count in zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True)]
    return [" ".join(cells[start:end]) for start, end in zip(matrix.indptr, matrix.indptr[1:], strict=False)]
