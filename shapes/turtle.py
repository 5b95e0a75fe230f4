"""Writing readable Turtle."""

import re
from collections.abc import Iterable
from functools import cache

from kgpop.shapes.roles import Role, Side
from kgpop.shapes.vocabulary import PREFIXES

_SPLIT = re.compile(r"<(.*[/#])(\w(?:[\w.-]*[\w-])?)>")
# Python counts these as word characters, but Turtle takes none of them in a name.
_NOT_IN_NAME = re.compile(r"[\xaa-\xbe\u2070-\u2bff]")
_TARGETS = ("sh:targetSubjectsOf", "sh:targetObjectsOf")
_STANDARD = ("kgp", "sh", "void", "xsd")


class Prefixes:
    """Prefixes for the namespaces of some IRIs, and for kgpop's own vocabularies."""

    def __init__(self, terms: Iterable[str]) -> None:
        known = {base: prefix for prefix, base in PREFIXES.items()}
        bases = {match[1] for term in terms if (match := _SPLIT.fullmatch(term))}
        self._prefixes = {base: known[base] for base in (*map(PREFIXES.__getitem__, _STANDARD), *bases & set(known))}
        self._prefixes |= {base: f"ns{n}" for n, base in enumerate(sorted(bases - set(known)), 1)}
        self.shorten = cache(self._shorten)

    def header(self) -> str:
        return "".join(sorted(f"@prefix {prefix}: <{base}> .\n" for base, prefix in self._prefixes.items()))

    def _shorten(self, term: str) -> str:
        match = _SPLIT.fullmatch(term)
        if match and match[1] in self._prefixes and not _NOT_IN_NAME.search(match[2]):
            return f"{self._prefixes[match[1]]}:{match[2]}"
        return term

    def path(self, role: Role) -> str:
        relation = self.shorten(role.relation)
        return f"[ sh:inversePath {relation} ]" if role.side is Side.OBJECT else relation

    def paths(self, roles: tuple[Role, ...], indent: str = "") -> str:
        if len(roles) == 1:
            return self.path(roles[0])
        lines = "".join(f"{indent}  {self.path(role)}\n" for role in roles)
        return f"[ sh:alternativePath (\n{lines}{indent}) ]"

    def shape(self, name: str, target: Role, severity: str, rule: str, kind: str = "sh:NodeShape") -> str:
        """A shape that holds the holders of a role to a rule."""
        return (
            f"{name} a {kind} ;\n"
            f"  {_TARGETS[target.side]} {self.shorten(target.relation)} ; sh:severity {self.shorten(severity)} ;\n"
            f"  {rule} .\n"
        )
