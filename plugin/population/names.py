"""Names, and IRIs in another spelling, as the graph's own terms."""

import logging
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl
import pyoxigraph as ox

from kgpop.population.spellings import held_spellings, respelled
from kgpop.shapes.terms import (
    ABSOLUTE_IRI,
    NAME,
    as_stored,
    digest,
    escape_iri,
    expand,
    frame,
    literal,
    local_name,
    mint,
    text_of,
)
from kgpop.shapes.vocabulary import ALIASES, ITSRDF, KGP, LABELS, OWN, RDF, XSD
from kgpop.sparql.graph import Graph, in_parallel
from kgpop.sparql.lookups import relation_triples

MOST_NAMESAKES = 50
_SUBJECT, _OBJECT = pl.col("subject"), pl.col("object")


@dataclass(frozen=True)
class _Values:
    """What a sample of a relation's triples looks like."""

    suffix: str | None
    """The usual datatype or language of its literals, as written after the closing quote."""
    only_literals: bool
    namespaces: set[str]

    @classmethod
    def sample(cls, graph: Graph, relation: str) -> "_Values":
        rows = graph.select("relation_sample", frame([(relation,)], ("predicate",)))
        suffixes = Counter(sorted(value.rpartition('"')[2] for value in rows["object"] if value[0] == '"'))
        share = suffixes.total() / max(len(rows), 1)
        spaces = Counter(
            match[1] for term in (*rows["subject"], *rows["object"]) if (match := re.match("<(.*[/#])", term))
        )
        usual = {space for space, count in spaces.items() if count > len(rows) / 4}
        return cls(suffixes.most_common(1)[0][0] if share > 0.05 else None, share > 0.95, usual)


@dataclass
class Resolver:
    graph: Graph
    new_entity_base: str | None = None
    new_labels: dict[str, str] = field(default_factory=dict)
    """The label of each entity that was made up for a name."""

    def resolve(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with terms for names, and with a `problem` where there is none.

        A name that several entities share becomes a mention, and rows for its links are added.
        """
        rows = rows.with_columns(problem=pl.lit(None, pl.String))
        rows = self._predicates(rows)
        named = rows.filter(_SUBJECT.str.starts_with(NAME) | _OBJECT.str.starts_with(NAME), pl.col("problem").is_null())
        relations = named["predicate"].unique().sort().to_list()
        values = dict(
            zip(relations, in_parallel(lambda name: _Values.sample(self.graph, name), relations), strict=True)
        )
        rows = _literals(rows, {name: kind.suffix for name, kind in values.items() if kind.only_literals})
        rows = rows.with_columns(_as_iris(rows[end]) for end in ("subject", "object"))
        if rows.select((_SUBJECT.str.starts_with(NAME) | _OBJECT.str.starts_with(NAME)).any()).item():
            rows = self._entities(rows, values)
        return respelled(self.graph, rows)

    def _predicates(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(_as_iris(rows["predicate"]))
        names = _names(rows["predicate"])
        if not names:
            return rows
        relations = self.graph.select("relations")["relation"].sort()
        relations = relations.filter(~relations.str.starts_with(f"<{KGP.base}"))
        asked = relations.to_frame("entity").join(
            frame(((name,) for name in LABELS + ALIASES), ("relation",)), how="cross"
        )
        labels = self.graph.select("entity_values", asked)
        # In order of trust: the relation's own name, its labels, then the last part of a dotted name.
        tiers = [
            _index((_key(local_name(relation)), relation) for relation in relations),
            _index(zip(map(_key, text_of(labels["value"])), asked["entity"].gather(labels["key"]), strict=True)),
            _index((_key(local_name(relation).rpartition(".")[2]), relation) for relation in relations),
        ]
        found = {name: next((tier[_key(name)] for tier in tiers if _key(name) in tier), []) for name in names}
        problems = {
            NAME + name: f"its relation could be {' or '.join(options[:3])}"
            if options
            else "its relation matches none of the graph's"
            for name, options in found.items()
            if len(options) != 1
        }
        return rows.with_columns(
            pl.col("predicate").replace(
                {NAME + name: options[0] for name, options in found.items() if len(options) == 1}
            ),
            problem=pl.col("predicate").replace_strict(problems, default=None, return_dtype=pl.String),
        )

    def _entities(self, rows: pl.DataFrame, values: dict[str, _Values]) -> pl.DataFrame:
        names = _names(pl.concat([rows["subject"], rows["object"]]))
        found = self._labelled(names)
        spaces = {space for kind in values.values() for space in kind.namespaces} | {self.new_entity_base or ""} - {""}
        guesses = [(name, f"<{mint(space, name)}>") for name in names if name not in found for space in sorted(spaces)]
        spelled = held_spellings(self.graph, [guess for _, guess in guesses])
        found |= _index((name, spelled[guess]) for name, guess in guesses if guess in spelled)

        single = {NAME + name: options[0] for name, options in found.items() if len(options) == 1}
        shared = {NAME + name: options for name, options in found.items() if len(options) > 1}
        rows, links = _as_mentions(rows.with_columns(pl.col("subject", "object").replace(single)), shared)
        rows = _literals(rows, {name: kind.suffix for name, kind in values.items() if kind.suffix is not None})
        if self.new_entity_base:
            unknown = _index((_folded(name), name) for name in _names(pl.concat([rows["subject"], rows["object"]])))
            made = {name: f"<{mint(self.new_entity_base, same[0])}>" for same in unknown.values() for name in same}
            self.new_labels |= {made[same[0]]: literal(same[0]) for same in unknown.values()}
            rows = rows.with_columns(
                pl.col("subject", "object").replace({NAME + name: term for name, term in made.items()})
            )
        for end in ("subject", "object"):
            unmatched = pl.when(pl.col(end).str.starts_with(NAME)).then(
                pl.lit(f"its {end} matches no entity of the graph")
            )
            rows = rows.with_columns(problem=pl.coalesce("problem", unmatched))
        return pl.concat([rows, links], how="diagonal")

    def _labelled(self, names: list[str]) -> dict[str, list[str]]:
        if len(names) <= self.graph.values_batch // 4:
            forms = sorted({form for name in names for form in _forms(name)})
            rows = self.graph.select("labelled", frame(((literal(form),) for form in forms), ("name",)))
            pairs = zip((forms[key] for key in rows["key"]), rows["entity"], strict=True)
        else:  # every batch of names would scan all labels again
            rows = relation_triples(self.graph, [*LABELS, *ALIASES])
            pairs = zip((label.lower() for label in text_of(rows["object"])), rows["subject"], strict=True)
        entities = _index((label, entity) for label, entity in pairs if entity.startswith("<"))
        found = {name: next(filter(None, map(entities.get, _forms(name))), None) for name in names}
        return {name: options for name, options in found.items() if options}


def _names(column: pl.Series) -> list[str]:
    return column.filter(column.str.starts_with(NAME)).unique().sort().str.slice(len(NAME)).to_list()


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    grouped = defaultdict(set)
    for key, value in pairs:
        grouped[key].add(value)
    return {key: sorted(values) for key, values in grouped.items()}


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", _folded(name))


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").lower().split())


def _forms(name: str) -> tuple[str, ...]:
    """The labels, in lower case, that a name may stand for, the most literal first."""
    return name.lower(), _folded(name), _folded(name).rstrip(".。")


def _as_iris(column: pl.Series) -> pl.Series:
    """Names that are IRIs without their brackets, or that have a well-known prefix."""
    terms = {}
    for name in _names(column.filter(column.str.contains(":", literal=True))):
        if re.match(ABSOLUTE_IRI, address := expand(name)):
            with suppress(ValueError):  # what is not an IRI after all stays a name, and matches nothing
                terms[NAME + name] = str(ox.NamedNode(escape_iri(address)))
    return column.replace(terms) if terms else column


def _literals(rows: pl.DataFrame, suffixes: dict[str, str | None]) -> pl.DataFrame:
    """Objects that are still names become literals, for the relations that have a datatype or language here."""
    pairs = rows.filter(_OBJECT.str.starts_with(NAME), pl.col("predicate").is_in(list(suffixes)))
    if pairs.is_empty():
        return rows
    import rdflib

    logging.getLogger("rdflib.term").addFilter(_no_conversion_warnings)
    converted = []
    for relation, name in pairs.select("predicate", "object").unique().rows():
        text, suffix = name[len(NAME) :], suffixes[relation] or ""
        datatype = suffix[2:] if suffix.startswith("^^") else XSD.string
        with warnings.catch_warnings(action="ignore"):
            wrong = rdflib.Literal(text, datatype=datatype[1:-1]).ill_typed
        problem = f"its object is not a valid {local_name(datatype)}" if wrong else None
        converted.append((relation, name, literal(text) + suffix * (not wrong), problem))
    table = frame(converted, ("predicate", "object", "value", "wrong"))
    rows = rows.join(
        table.with_columns(as_stored(table["value"])), on=["predicate", "object"], how="left", maintain_order="left"
    )
    return rows.with_columns(object=pl.coalesce("value", "object"), problem=pl.coalesce("problem", "wrong")).drop(
        "value", "wrong"
    )


def _no_conversion_warnings(record: logging.LogRecord) -> bool:
    return not str(record.msg).startswith("Failed to convert")


def _as_mentions(rows: pl.DataFrame, shared: dict[str, list[str]]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One mention for each shared name in each source, and the statements that give its links."""
    links = set()
    place = (
        pl.coalesce("source", pl.concat_str("subject", "predicate", "object"))
        if "source" in rows.columns
        else pl.lit("")
    )
    rows = rows.with_columns(place=place)
    for end in ("subject", "object"):
        mentions = []
        for name, where in rows.filter(pl.col(end).is_in(list(shared))).select(end, "place").unique().rows():
            mention = f"<{mint(f'{OWN.base}mention:{digest(where, 8)}:', name[len(NAME) :])}>"
            mentions.append((name, where, mention))
            options = shared[name] if len(shared[name]) <= MOST_NAMESAKES else []
            links |= {(mention, RDF.type, KGP.Mention), *((mention, ITSRDF.taIdentRef, entity) for entity in options)}
        rows = rows.join(
            frame(mentions, (end, "place", "mention")), on=[end, "place"], how="left", maintain_order="left"
        )
        rows = rows.with_columns(pl.coalesce("mention", end).alias(end)).drop("mention")
    return rows.drop("place"), frame(links).with_columns(confidence=1.0, scored=True)
