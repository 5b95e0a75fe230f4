"""Names, and IRIs in another spelling, as the graph's own terms."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl
import pyoxigraph as ox

from kgpop.candidates.names import Names, folded, grouped
from kgpop.candidates.spellings import held_spellings, respelled
from kgpop.candidates.values import Habit
from kgpop.shapes.literals import Literal, canonical
from kgpop.shapes.terms import ABSOLUTE_IRI, NAME, TRIPLE, digest, escape_iri, expand, frame, literal, mint
from kgpop.shapes.vocabulary import ITSRDF, KGP, OWN, RDF
from kgpop.sparql.graph import Graph

MOST_NAMESAKES = 50
_IS_NAMED = pl.any_horizontal(pl.col("subject", "object").str.starts_with(NAME))


@dataclass
class Resolver:
    graph: Graph
    names: Names
    new_entity_base: str | None = None
    new_labels: dict[str, str] = field(default_factory=dict)
    """The label of each entity that was made up for a name."""
    _made: dict[str, str] = field(default_factory=dict)

    def resolve(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with terms for names, and with a `problem` where there is none that can be written.

        A literal gets the one spelling of its value, and its own as `spelling`. A name that several entities
        share becomes a mention, and rows for its links are added.
        """
        rows = self._predicates(rows.with_columns(problem=pl.lit(None, pl.String)))
        if len(named := rows.filter(_IS_NAMED)):
            habits = self.names.habits(named.filter(pl.col("problem").is_null())["predicate"].unique().to_list())
            rows = _literals(rows, {name: habit for name, habit in habits.items() if habit.only_literals})
            rows = self._entities(rows.with_columns(_as_iris(rows[end]) for end in ("subject", "object")), habits)
        return self._checked(respelled(self.graph, rows))

    def _predicates(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not rows["predicate"].str.starts_with(NAME).any():
            return rows
        predicates = _as_iris(rows["predicate"])
        found = {NAME + name: self.names.relations(name) for name in _names(predicates)}
        problems = {
            name: f"its relation could be {' or '.join(options[:3])}"
            if options
            else "its relation matches none of the graph's"
            for name, options in found.items()
            if len(options) != 1
        }
        return rows.with_columns(
            predicates.replace({name: options[0] for name, options in found.items() if len(options) == 1}),
            problem=predicates.replace_strict(problems, default=None, return_dtype=pl.String),
        )

    def _entities(self, rows: pl.DataFrame, habits: dict[str, Habit]) -> pl.DataFrame:
        found = {name: self.names.entities(name) for name in _names(pl.concat([rows["subject"], rows["object"]]))}
        spaces = {space for habit in habits.values() for space in habit.namespaces} | {self.new_entity_base or ""} - {
            ""
        }
        guesses = [(name, f"<{mint(space, name)}>") for name in found if not found[name] for space in sorted(spaces)]
        spelled = held_spellings(self.graph, [guess for _, guess in guesses])
        found |= grouped((name, spelled[guess]) for name, guess in guesses if guess in spelled)

        single = {NAME + name: options[0] for name, options in found.items() if len(options) == 1}
        rows = rows.with_columns(pl.col("subject", "object").replace(single))
        if shared := {NAME + name: options for name, options in found.items() if len(options) > 1}:
            rows = _with_mentions(rows, shared)
        if all(found.values()):
            return rows
        rows = _literals(rows, {name: habit for name, habit in habits.items() if habit.suffix is not None})
        if self.new_entity_base:
            made = {NAME + name: self._make(name) for name in _names(pl.concat([rows["subject"], rows["object"]]))}
            rows = rows.with_columns(pl.col("subject", "object").replace(made))
        unmatched = (
            pl.when(pl.col(end).str.starts_with(NAME)).then(pl.lit(f"its {end} matches no entity of the graph"))
            for end in ("subject", "object")
        )
        return rows.with_columns(problem=pl.coalesce("problem", *unmatched))

    def _make(self, name: str) -> str:
        entity = self._made.setdefault(folded(name), f"<{mint(self.new_entity_base or '', name)}>")
        self.new_labels.setdefault(entity, literal(name))
        return entity

    def _checked(self, rows: pl.DataFrame) -> pl.DataFrame:
        terms = pl.concat([rows[part] for part in TRIPLE]).unique()
        marked_literals = terms.filter(terms.str.contains(r'^".*[^"]$'))
        faults = {term: fault for term in marked_literals if (fault := Literal.parse(term).fault)}
        faults |= self.graph.obstacles(terms.filter(~terms.is_in(list(faults))) if faults else terms)
        if faults:
            found = (f"its {part} " + pl.col(part).replace_strict(faults, default=None) for part in TRIPLE)
            rows = rows.with_columns(problem=pl.coalesce("problem", *found))
        if marked_literals.is_empty():
            return rows.with_columns(spelling=pl.lit(None, pl.String))
        value = canonical(rows["object"])
        return rows.with_columns(value, spelling=pl.when(pl.col("object") != value).then("object"))


def _names(column: pl.Series) -> list[str]:
    return sorted(name[len(NAME) :] for name in column.filter(column.str.starts_with(NAME)).unique())


def _as_iris(column: pl.Series) -> pl.Series:
    """Names that are IRIs without their brackets, or that have a well-known prefix."""
    terms = {}
    for name in _names(column):
        if ":" in name and re.match(ABSOLUTE_IRI, address := expand(name)):
            with suppress(ValueError):  # what is not an IRI after all stays a name, and matches nothing
                terms[NAME + name] = str(ox.NamedNode(escape_iri(address)))
    return column.replace(terms) if terms else column


def _literals(rows: pl.DataFrame, habits: dict[str, Habit]) -> pl.DataFrame:
    """Objects that are still names become literals, for the relations that have a habit here."""
    if not habits:
        return rows
    pairs = rows.filter(pl.col("object").str.starts_with(NAME), pl.col("predicate").is_in(list(habits)))
    converted = []
    for relation, name in pairs.select("predicate", "object").unique().rows():
        value = habits[relation].literal(text := name[len(NAME) :])
        problem = value.fault and f"its object {value.fault}"
        converted.append((relation, name, literal(text) if problem else str(value), problem))
    table = frame(converted, ("predicate", "object", "value", "wrong"))
    rows = rows.join(table, on=["predicate", "object"], how="left", maintain_order="left")
    return rows.with_columns(object=pl.coalesce("value", "object"), problem=pl.coalesce("problem", "wrong")).drop(
        "value", "wrong"
    )


def _with_mentions(rows: pl.DataFrame, shared: dict[str, list[str]]) -> pl.DataFrame:
    """One mention for each shared name in each source, and the statements that give its links."""
    links = set()
    rows = rows.with_columns(context=pl.coalesce("source", pl.concat_str(TRIPLE)))
    for end in ("subject", "object"):
        mentions = []
        for name, context in rows.filter(pl.col(end).is_in(list(shared))).select(end, "context").unique().rows():
            mention = f"<{mint(f'{OWN.base}mention:{digest(context, 8)}:', name[len(NAME) :])}>"
            mentions.append((name, context, mention))
            options = shared[name] if len(shared[name]) <= MOST_NAMESAKES else []
            links |= {(mention, RDF.type, KGP.Mention), *((mention, ITSRDF.taIdentRef, entity) for entity in options)}
        rows = rows.join(
            frame(mentions, (end, "context", "mention")), on=[end, "context"], how="left", maintain_order="left"
        )
        rows = rows.with_columns(pl.coalesce("mention", end).alias(end)).drop("mention")
    return pl.concat([rows.drop("context"), frame(links).with_columns(confidence=1.0, scored=True)], how="diagonal")
