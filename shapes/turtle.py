"""Writing readable Turtle, and reading it back."""

import re
from collections.abc import Iterable
from functools import lru_cache

import polars as pl
import pyoxigraph as ox

from kgpop.shapes.roles import Role, Side
from kgpop.shapes.terms import triples_of
from kgpop.shapes.vocabulary import PREFIXES

_SPLIT = re.compile(r"<(.*[/#])(\w(?:[\w.-]*[\w-])?)>")
# Python counts these as word characters, but Turtle takes none of them in a name.
_NOT_IN_NAME = re.compile(r"[\xaa-\xbe\u2070-\u2bff]")
_TARGETS = ("sh:targetSubjectsOf", "sh:targetObjectsOf")
_STANDARD = ("kgp", "owl", "rdf", "rdfs", "sh", "void", "xsd")


class Prefixes:
    """Prefixes for the namespaces of some IRIs, and for kgpop's own vocabularies."""

    def __init__(self, terms: Iterable[str]) -> None:
        known = {base: prefix for prefix, base in PREFIXES.items()}
        bases = {match[1] for term in terms if (match := _SPLIT.fullmatch(term))}
        self._prefixes = {base: known[base] for base in (*map(PREFIXES.__getitem__, _STANDARD), *bases & set(known))}
        self._prefixes |= {base: f"ns{n}" for n, base in enumerate(sorted(bases - set(known)), 1)}
        self.shorten, self.lines = lru_cache(1 << 16)(self._shorten), lru_cache(8)(self._lines)

    def header(self) -> str:
        return "".join(sorted(f"@prefix {prefix}: <{base}> .\n" for base, prefix in self._prefixes.items()))

    def _shorten(self, term: str) -> str:
        match = _SPLIT.fullmatch(term)
        if match and match[1] in self._prefixes and not _NOT_IN_NAME.search(match[2]):
            return f"{self._prefixes[match[1]]}:{match[2]}"
        return term

    def value(self, term: str) -> str:
        text, caret, datatype = term.rpartition("^^")
        return f"{text}^^{self.shorten(datatype)}" if caret else term

    def _lines(self, terms: frozenset[str]) -> str:
        return "".join(f"    {self.shorten(term)}\n" for term in sorted(terms))

    def target(self, role: Role) -> str:
        return f"{_TARGETS[role.side]} {self.shorten(role.relation)}"

    def path(self, role: Role) -> str:
        return path_of(Role(self.shorten(role.relation), role.side))

    def paths(self, roles: tuple[Role, ...], indent: str = "") -> str:
        if len(roles) == 1:
            return self.path(roles[0])
        lines = "".join(f"{indent}  {self.path(role)}\n" for role in roles)
        return f"[ sh:alternativePath (\n{lines}{indent}) ]"

    def shape(self, name: str, target: Role, severity: str, rule: str, kind: str = "sh:NodeShape") -> str:
        """A shape that holds the holders of a role to a rule."""
        return f"{name} a {kind} ;\n  {self.target(target)} ; sh:severity {self.shorten(severity)} ;\n  {rule} .\n"


NO_PREFIXES = Prefixes([])
"""But for kgpop's own vocabularies."""


def path_of(role: Role) -> str:
    """As a validation result has it."""
    return f"[ sh:inversePath {role.relation} ]" if role.side is Side.OBJECT else role.relation


def parse_turtle(text: str) -> pl.DataFrame:
    quads = ox.parse(text, ox.RdfFormat.TURTLE, rename_blank_nodes=True)
    return triples_of(ox.serialize(quads, format=ox.RdfFormat.N_TRIPLES) or b"")
