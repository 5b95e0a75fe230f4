"""`extract`: mention-level candidates from text, for someone who has only a graph and sentences."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from kgpop.connection import Connection, GraphInput, require_triples
from kgpop.errors import InputError
from kgpop.extractor.linker import Linker
from kgpop.extractor.model import FOLDS, NO_RELATION, cross_fitted_scores, pair_features
from kgpop.extractor.sentences import read_sentences
from kgpop.files import FilePath, write_file
from kgpop.notebook import table_html
from kgpop.progress import Progress, silent
from kgpop.shapes.arrays import Ints, Mask, best_rows, marked, matches, numbered
from kgpop.shapes.columns import positions
from kgpop.shapes.statistics import tally
from kgpop.shapes.terms import TRIPLE, digest, literal, local_name, text_of
from kgpop.shapes.vocabulary import ALIASES, ITSRDF, KGP, LABELS, PROV
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import relation_triples
from kgpop.sparql.mining import relation_sizes

_FURTHEST_PARTNER = 8
_SURE_LINK = 0.5
_NEGATIVES_PER_EXAMPLE = 3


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
    spans = [known.linker.spot(sentence.text) if sentence.spans is None else sentence.spans for sentence in read]
    mentions = [(n, span) for n, found in enumerate(spans) for span in found]
    if not mentions:
        raise InputError(f"{sentences}: none of the graph's labels occurs in the text")
    sentence = np.array([n for n, _ in mentions])
    links = known.linker.link([read[n].text[slice(*span)] for n, span in mentions], sentence)

    progress("train", 0, None)
    best = best_rows(links.mention, links.score, len(mentions))
    entity, sure = np.append(links.node, -1)[best], np.append(links.score, 0)[best] >= _SURE_LINK
    subject, value = _pairs(sentence, entity)
    example, label = _examples(known.facts, entity[subject], entity[value], sure[subject] & sure[value])
    features = [
        pair_features(read[sentence[a]].text, spans[sentence[a]], mentions[a][1], mentions[b][1])
        for a, b in zip(subject, value, strict=True)
    ]
    fold = _fold(entity[subject], entity[value])
    found = len(example) and cross_fitted_scores(features, fold, example, label)
    if not found or not len(found[0]):
        raise InputError(f"{sentences}: too few sentences state a fact of the graph to learn relations from")

    pair, relation, score = found
    names = pl.Series([f"<urn:mention:{digest(read[n].source + read[n].text, 12)}:{a}-{b}>" for n, (a, b) in mentions])
    sources, texts = (
        pl.Series([getattr(one, part) for one in read]).gather(sentence[subject[pair]]) for part in ("source", "text")
    )
    links = links[marked(np.append(subject[pair], value[pair]), len(mentions))[links.mention]]
    relations = [
        names.gather(subject[pair]),
        known.relations.gather(relation),
        names.gather(value[pair]),
        score,
        sources,
        texts,
    ]
    linked = [names.gather(links.mention), ITSRDF.taIdentRef, known.entities.gather(links.node), links.score]
    columns = (*TRIPLE, "confidence", "source", "text")
    statements = pl.concat(
        [pl.DataFrame(dict(zip(columns, part, strict=False))) for part in (relations, linked)], how="diagonal"
    )
    counts = len(read), len(mentions), int((label != NO_RELATION).sum()), len(pair)
    summary = dict(zip(("sentences", "mentions", "examples", "statements"), counts, strict=True))
    return Extraction(summary, statements.with_columns(pl.col("confidence").round(4)).filter(pl.col("confidence") > 0))


def _pairs(sentence: Ints, entity: Ints) -> tuple[Ints, Ints]:
    """Ordered pairs of nearby mentions that have different entities."""
    subject, value = matches(sentence, sentence)
    usable = (np.minimum(entity[subject], entity[value]) >= 0) & (entity[subject] != entity[value])
    usable &= np.abs(subject - value) <= _FURTHEST_PARTNER
    return subject[usable], value[usable]


def _examples(facts: Ints, subject: Ints, value: Ints, sure: Mask) -> tuple[Ints, Ints]:
    """Distant supervision: a pair states each relation that the graph has for its entities."""
    key, _ = numbered(np.append(subject, facts[0]), np.append(value, facts[2]))
    pair, fact = matches(key[: len(subject)], key[len(subject) :])
    related = marked(pair, len(subject))
    pair, fact = pair[sure[pair]], fact[sure[pair]]
    # A pair that the graph lacks is often a new fact, above all where it says nothing of the subject. So only
    # some of the others stand for "no relation".
    unrelated = np.flatnonzero(~related & sure & np.isin(subject, facts[::2]))
    unrelated = np.random.default_rng(0).permutation(unrelated)[: _NEGATIVES_PER_EXAMPLE * len(pair)]
    return np.append(pair, unrelated), np.append(facts[1][fact], np.full(len(unrelated), NO_RELATION))


def _fold(one: Ints, other: Ints) -> Ints:
    """The same for both orders of an entity pair."""
    return np.asarray((np.minimum(one, other) * 40_503 + np.maximum(one, other) * 65_599) % 104_729 % FOLDS)
