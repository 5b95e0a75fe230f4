"""The files in `queries/`, filled in for one graph and one batch of values.

Each file is a query as it stands. Three conventions let kgpop adapt it:

- A `VALUES (?a ?b) { ... }` block gets the distinct rows of the columns `a` and `b`, or of those that a
  `# columns` comment names.
- A line marked `# fact` is a pattern over the user's data. It is put into the chosen named graphs
  with GRAPH, as servers whose default graph is a union may ignore FROM. The option `object` swaps
  its two ends.
- A comment marked `# if name` becomes a line under that option, and `# unless name` drops one.
"""

import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

import polars as pl

_VALUES = re.compile(r"VALUES \(([^)]*)\) \{[^}]*\}(?: # columns (.*))?")
_FACT = re.compile(r"(\S+) (\S+) (\S+) \. # fact")
_OPTIONAL_LINE = re.compile(r"^( *)(?:# )?(.*) # (if|unless) (\w+)\n", re.MULTILINE)
_COMMENT = re.compile(r"\A(?:#.*\n)+")


@cache
def _text(name: str) -> str:
    return _COMMENT.sub("", (Path(__file__).parent / "queries" / f"{name}.rq").read_text("utf-8"))


def render(name: str, values: pl.DataFrame | None, graphs: Sequence[str | None], options: Collection[str]) -> str:
    def scoped(match: re.Match[str]) -> str:
        pattern = " ".join(match.groups()[:: -1 if "object" in options else 1])
        if list(graphs) == [None]:
            return f"{pattern} ."
        groups = [f"GRAPH {graph} {{ {pattern} }}" if graph else pattern for graph in graphs]
        return groups[0] if len(groups) == 1 else " UNION ".join(f"{{ {group} }}" for group in groups)

    def filled(match: re.Match[str]) -> str:
        assert values is not None
        row = pl.concat_str((match[2] or match[1].replace("?", "")).split(), separator=" ")
        rows = values.select(row.unique(maintain_order=True).str.join(") (")).item()
        return f"VALUES ({match[1]}) {{ ({inert(rows)}) }}"

    def optional(match: re.Match[str]) -> str:
        indent, line, condition, option = match.groups()
        return f"{indent}{line}\n" if (option in options) == (condition == "if") else ""

    return _VALUES.sub(filled, _FACT.sub(scoped, _OPTIONAL_LINE.sub(optional, _text(name))))


def nested(name: str, subquery: str) -> str:
    """The named query, with another in place of its line marked `# subquery`."""
    return re.sub(r".* # subquery", lambda _: f"{{ {subquery} }}", _text(name))


def update(verb: str, quads: pl.DataFrame) -> str:
    """One INSERT DATA or DELETE DATA operation, with the graphs in the order of the quads."""
    blocks = []
    for (graph,), part in quads.group_by("graph", maintain_order=True):
        line = pl.concat_str("subject", "predicate", "object", pl.lit(".\n"), separator=" ")
        triples = part.select(line.str.join("")).item()
        blocks.append(f"GRAPH {graph} {{\n{triples}}}\n" if graph else triples)
    return f"{verb} DATA {{\n{inert(''.join(blocks))}}}\n"


def inert(terms: str) -> str:
    """SPARQL may expand `\\u0022` before it parses, even after a backslash, so escape that `u` too."""
    return re.sub(r"\\\\([uU]?)", lambda m: "\\\\" + (m[1] and f"\\u{ord(m[1]):04X}"), terms)
