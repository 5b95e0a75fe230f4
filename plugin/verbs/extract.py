"""`extract`: mention-level candidates from text, for someone who has only a graph and sentences."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from kgpop.connection import Connection, GraphInput, require_triples
from kgpop.errors import InputError
from kgpop.extractor.linker import Linker
from kgpop.extractor.model import pair_features
from kgpop.extractor.sentences import read_sentences
from kgpop.extractor.supervision import Supervision
from kgpop.files import FilePath, write_file
from kgpop.notebook import table_html
from kgpop.progress import Progress, silent
from kgpop.shapes.arrays import Ints, best_rows, marked, matches
from kgpop.shapes.columns import positions
from kgpop.shapes.statistics import tally
from kgpop.shapes.terms import TRIPLE, digest, literal, local_name, text_of
from kgpop.shapes.vocabulary import ALIASES, ITSRDF, KGP, LABELS, PROV
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import relation_triples
from kgpop.sparql.mining import relation_sizes

_FURTHEST_PARTNER = 8
_SURE_LINK = 0.5


@dataclass(frozen=True)
class Extraction:
    summary: dict[str, int]
    statements: pl.DataFrame = field(repr=False)
    """Links and relations: subject, predicate, object, confidence, source and text."""

    def save(self, path: FilePath) -> None:
        """As RDF-star in Turtle, which `populate` reads."""
        statement = pl.format("<< {} {} {} >> kgp:confidence {}", *TRIPLE, "confidence")
        line = pl.concat_str(statement, " ; prov:wasDerivedFrom " + pl.col("source"), pl.lit(" .\n"), ignore_nulls=True)
        prefixes = f"@prefix kgp: <{KGP.base}> .\n@prefix prov: <{PROV.base}> .\n"
        sentences = self.statements.select("source", "text").drop_nulls().unique(maintain_order=True).rows()
        texts = "".join(f"{source} kgp:text {literal(text)} .\n" for source, text in sentences)
        write_file(path, prefixes + self.statements.select(line.str.join("")).item() + texts)

    def _repr_html_(self) -> str:
        return table_html(self.summary, self.statements)


@dataclass(frozen=True)
class _Knowledge:
    entities: pl.Series
    relations: pl.Series
    facts: Ints
    """Three rows: subjects, relations and objects."""
    linker: Linker

    @classmethod
    def fetch(cls, graph: Graph) -> "_Knowledge":
        """An entity without a label goes by the last part of its IRI."""
        is_entity = pl.col("subject").str.starts_with("<"), pl.col("object").str.starts_with("<")
        facts = relation_triples(graph, list(relation_sizes(graph))).filter(*is_entity).sort(TRIPLE)
        labels = relation_triples(graph, [*LABELS, *ALIASES]).filter(is_entity[0], ~is_entity[1]).sort(TRIPLE)
        entities = pl.concat([facts["subject"], facts["object"], labels["subject"]]).unique().sort()
        relations, unnamed = (
            facts["predicate"].unique().sort(),
            entities.filter(~entities.is_in(labels["subject"].implode())),
        )
        subject, value = (positions(facts[end], entities) for end in ("subject", "object"))
        neighbours = tally(np.append(subject, value), np.append(value, subject), 1, (len(entities), len(entities)))
        names = [*text_of(labels["object"]), *(local_name(entity).replace("_", " ") for entity in unnamed)]
        linker = Linker(positions(pl.concat([labels["subject"], unnamed]), entities), names, neighbours)
        return cls(entities, relations, np.stack([subject, positions(facts["predicate"], relations), value]), linker)


def extract(graph: GraphInput, sentences: FilePath, *, progress: Progress = silent) -> Extraction:
    """Link the mentions in some sentences, and score relations between them by what the graph already says."""
    opened, read = Connection.to(graph).open(), read_sentences(sentences)
    require_triples(opened)
    progress("link", 0, None)
    known = _Knowledge.fetch(opened)
    spotted = iter(known.linker.spot([sentence.text for sentence in read if sentence.spans is None]))
    spans = [next(spotted) if sentence.spans is None else sentence.spans for sentence in read]
    mentions = [(n, span) for n, found in enumerate(spans) for span in found]
    if not mentions:
        raise InputError(f"{sentences}: none of the graph's labels occurs in the text")
    sentence = np.array([n for n, _ in mentions])
    links = known.linker.link([read[n].text[slice(*span)] for n, span in mentions], sentence)

    progress("train", 0, None)
    best = best_rows(links.mention, links.score, len(mentions))
    entity, sure = np.append(links.node, -1)[best], np.append(links.score, 0)[best] >= _SURE_LINK
    first, second = _pairs(sentence, np.array([start for _, (start, _) in mentions]), entity)
    features = [
        pair_features(read[sentence[a]].text, spans[sentence[a]], mentions[a][1], mentions[b][1])
        for a, b in zip(first, second, strict=True)
    ]
    supervision = Supervision(known.facts, entity[first], entity[second], sure[first] & sure[second])
    pair, role, score = supervision.scores(features)
    if not len(pair):
        raise InputError(f"{sentences}: too few sentences state a fact of the graph to learn relations from")

    subject, value = np.where(role % 2, [second[pair], first[pair]], [first[pair], second[pair]])
    names = pl.Series([f"<urn:mention:{digest(read[n].source + read[n].text, 12)}:{a}-{b}>" for n, (a, b) in mentions])
    sources, texts = (
        pl.Series([getattr(one, part) for one in read]).gather(sentence[subject]) for part in ("source", "text")
    )
    links = links[marked(np.append(subject, value), len(mentions))[links.mention]]
    relations = [
        names.gather(subject),
        known.relations.gather(role // 2),
        names.gather(value),
        score,
        sources,
        texts,
    ]
    linked = [names.gather(links.mention), ITSRDF.taIdentRef, known.entities.gather(links.node), links.score]
    columns = (*TRIPLE, "confidence", "source", "text")
    statements = pl.concat(
        [pl.DataFrame(dict(zip(columns, part, strict=False))) for part in (relations, linked)], how="diagonal"
    )
    counts = len(read), len(mentions), supervision.stated_facts, len(pair)
    summary = dict(zip(("sentences", "mentions", "examples", "statements"), counts, strict=True))
    return Extraction(summary, statements.with_columns(pl.col("confidence").round(4)).filter(pl.col("confidence") > 0))


def _pairs(sentence: Ints, start: Ints, entity: Ints) -> tuple[Ints, Ints]:
    """Pairs of nearby mentions that have different entities, in the order of the text."""
    first, second = matches(sentence, sentence)
    usable = (np.minimum(entity[first], entity[second]) >= 0) & (entity[first] != entity[second])
    usable &= (start[first] < start[second]) & (np.abs(first - second) <= _FURTHEST_PARTNER)
    return first[usable], second[usable]
