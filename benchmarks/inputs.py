"""Benchmark inputs. Each is made once, in the work folder."""

import gzip
import io
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import kgpop
from benchmarks.measure import Setup
from kgpop.loaders.candidates import read_candidates
from kgpop.shapes.terms import TRIPLE, document, triples_of
from kgpop.shapes.vocabulary import KGP, PROV, RDF
from kgpop.sparql.shelf import SHELF

TASKS = ("dbpedia", "freebase", "chinese")
"""Those whose one extractor gives scores, as the papers need."""
ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
FIRST_RELEASE = "f368620"
ALL_TASKS = (*TASKS, "llm-webnlg", "lmkbc", "nyt-judged", "codex", "dwie")


@dataclass(frozen=True)
class Task:
    store: Path
    candidates: Path


def read_ntriples(path: Path) -> pl.DataFrame:
    return triples_of(gzip.decompress(path.read_bytes()))


def forget(store: Path) -> None:
    """So that the next run has to study the graph."""
    (store / SHELF).unlink(missing_ok=True)


def write_candidates(path: Path, rows: pl.DataFrame) -> Path:
    template = "<< {} {} {} >> kgp:confidence {} ; prov:wasDerivedFrom {} .\n"
    lines = rows.select(pl.format(template, *TRIPLE, pl.col("confidence").round(4), "source").str.join("")).item()
    path.write_text(f"@prefix kgp: <{KGP.base}> .\n@prefix prov: <{PROV.base}> .\n{lines}", "utf-8")
    return path


@dataclass(frozen=True)
class Inputs:
    data: Path
    work: Path

    def store(self, name: str, dump: Path) -> Path:
        if not (self.work / name).exists():
            kgpop.load(self.work / name, dump)
        return self.work / name

    def task(self, name: str) -> Task:
        return Task(self.store(name, self.data / name / "kb.nt.gz"), next((self.data / name).glob("candidates.*")))

    def scratch(self, store: Path) -> Path:
        """A copy of a store as it was loaded."""
        shutil.rmtree(path := self.work / "scratch", ignore_errors=True)
        return shutil.copytree(store, path, ignore=shutil.ignore_patterns("kgpop-*"))

    def first_release(self) -> Path:
        """Where it is installed, beside this version's libraries."""
        if not (path := self.work / FIRST_RELEASE).exists():
            archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, check=True, capture_output=True)
            with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
                source.extractall(path / "source", filter="data")
            install = [
                sys.executable,
                "-m",
                "pip",
                "install",
                "--quiet",
                "--no-deps",
                "--target",
                path,
                path / "source",
            ]
            subprocess.run(install, check=True, capture_output=True)
        return path

    def setups(self, store: Path) -> dict[str, Setup]:
        """For this version and the first, each with a fresh `scratch` for every run."""
        fresh = partial(self.scratch, store)
        return {"kgpop": Setup(fresh), FIRST_RELEASE: Setup(fresh, self.first_release())}

    def extracted(self, name: str) -> Path:
        """What `extract` finds in a task's sentences."""
        if not (path := self.work / f"{name}-extracted.ttl").exists():
            kgpop.extract(self.task(name).store, self.data / name / "sentences.jsonl.gz").save(path)
        return path

    def dump(self, name: str) -> Path:
        """A task's graph, uncompressed."""
        path = self.work / f"{name}.nt"
        if not path.exists():
            path.write_bytes(gzip.decompress((self.data / name / "kb.nt.gz").read_bytes()))
        return path

    def copied(self, name: str, copies: int) -> Task:
        """A task many times over. The 1% of entities with the most statements stay shared, as hubs."""
        task = Task(self.work / f"{name}-x{copies}", self.work / f"{name}-x{copies}.ttl")
        if task.store.exists():
            return task
        rows = read_candidates(self.data / name / "candidates.ttl.gz")
        counts = pl.concat([rows["subject"], rows["object"]]).alias("entity").value_counts()
        hubs = counts.sort("count", "entity", descending=True).head(len(counts) // 100)["entity"].implode()
        graph, random = read_ntriples(self.data / name / "kb.nt.gz"), np.random.default_rng(0)

        def copy(frame: pl.DataFrame, n: int) -> pl.DataFrame:
            terms = pl.col([column for column in ("subject", "object", "source") if column in frame.columns])
            renamed = frame.with_columns(
                pl.when(terms.is_in(hubs)).then(terms).otherwise(terms.str.replace(">$", f"_{n}>"))
            )
            # Classes and the datatypes of literals are not entities.
            kept = (frame["predicate"] == RDF.type) | frame["object"].str.starts_with('"')
            return renamed.with_columns(object=frame["object"].zip_with(kept, renamed["object"]))

        copied = pl.concat(copy(rows, n) for n in range(copies))
        noise = random.uniform(0.9, 1, len(copied))  # copies that tie would be easier than real input
        write_candidates(task.candidates, copied.with_columns(pl.col("confidence") * noise))
        dump = self.work / "copied.nt"
        dump.write_text(document(pl.concat(copy(graph, n) for n in range(copies)).unique()), "utf-8")
        self.store(task.store.name, dump)
        dump.unlink()
        return task

    def generated(self, triples: int, relations: int) -> Task:
        """A graph of typed entities with skewed relation sizes and hubs, and 100 candidates for it."""
        task = Task(self.work / f"generated-{triples}", self.work / f"generated-{triples}.ttl")
        if task.store.exists():
            return task
        random, classes = np.random.default_rng(0), 100
        members = triples // 5 // classes
        domain, range_ = (classes * random.random((2, relations)) ** 1.5).astype(int)
        shares = 1 / (np.arange(relations) + 20)
        sizes = np.ceil(triples * shares / shares.sum()).astype(int)

        def facts(relation: int, size: int) -> pl.DataFrame:
            # Every third relation has one value for each subject.
            subjects = (
                random.permutation(max(members, size))[:size]
                if relation % 3 == 0
                else random.integers(members, size=size)
            )
            objects = (members * random.random(size) ** 3).astype(int)
            return pl.DataFrame({"s": subjects, "o": objects}).select(
                subject=pl.format(f"<http://example.org/entity/c{domain[relation]}_{{}}>", "s"),
                predicate=pl.lit(f"<http://example.org/relation/r{relation}>"),
                object=pl.format(f"<http://example.org/entity/c{range_[relation]}_{{}}>", "o"),
            )

        dump = self.work / "generated.nt"
        with dump.open("w") as file:
            file.writelines(document(facts(relation, size)) for relation, size in enumerate(sizes))
        self.store(task.store.name, dump)
        dump.unlink()
        rows = pl.concat(facts(relation, 1) for relation in random.integers(relations, size=100))
        sources = [f"<urn:sentence:{n}>" for n in range(100)]
        write_candidates(
            task.candidates, rows.with_columns(confidence=random.uniform(0.5, 1, 100), source=pl.Series(sources))
        )
        return task
