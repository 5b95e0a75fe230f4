"""The files in `queries/`, filled in for one graph and one batch of values.

Each file is a query as it stands. Three conventions let kgpop adapt it:

- A `VALUES (?a ?b) { ... }` block gets the distinct rows of the columns `a` and `b`, or of those that a
  `# columns` comment names.
- A line marked `# fact` is a pattern over the user's data. It is put into the chosen named graphs
  with GRAPH, as servers whose default graph is a union may ignore FROM. The option `object` swaps
  its two ends, unless it is marked `# fact as is`.
- A comment marked `# if name` becomes a line under that option, and `# unless name` drops one.
"""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl

from kgpop.shapes.vocabulary import OWN

NAMED_GRAPHS = "*"
"""Among the graphs to read, this stands for all named ones but kgpop's own."""

_VALUES = re.compile(r"VALUES \(([^)]*)\) \{[^}]*\}(?: # columns (.*))?")
_FACT = re.compile(r"(\S+) (\S+) (\S+) \. # fact( as is)?")
_OPTIONAL_LINE = re.compile(r"^( *)(?:# )?(.*) # (if|unless) (\w+)\n", re.MULTILINE)
_COMMENT = re.compile(r"\A(?:#.*\n)+")


def _text(query: str) -> str:
    """A query is the name of a file or, for other packages, its own text."""
    if not query.isidentifier():
        return query
    return _COMMENT.sub("", (Path(__file__).parent / "queries" / f"{query}.rq").read_text("utf-8"))


@lru_cache(1024)
def _adapted(query: str, graphs: tuple[str | None, ...], options: tuple[str, ...]) -> str:
    def scoped(match: re.Match[str]) -> str:
        pattern = " ".join(match.groups()[:3][:: -1 if "object" in options and not match[4] else 1])
        if graphs == (None,):
            return f"{pattern} ."
        groups = [_in_graph(pattern, graph, f"?graph{match.start()}") for graph in graphs]
        return groups[0] if len(groups) == 1 else " UNION ".join(f"{{ {group} }}" for group in groups)

    def optional(match: re.Match[str]) -> str:
        indent, line, condition, option = match.groups()
        return f"{indent}{line}\n" if (option in options) == (condition == "if") else ""

    return _FACT.sub(scoped, _OPTIONAL_LINE.sub(optional, _text(query)))


def _in_graph(pattern: str, graph: str | None, variable: str) -> str:
    if graph == NAMED_GRAPHS:
        is_the_users = f'isBlank({variable}) || !STRSTARTS(STR({variable}), "{OWN.base}")'
        return f"GRAPH {variable} {{ {pattern} }} FILTER ({is_the_users})"
    return in_graph(pattern, graph)


def in_graph(pattern: str, graph: str | None) -> str:
    return f"GRAPH {graph} {{ {pattern} }}" if graph else pattern


def render(query: str, values: pl.DataFrame | None, graphs: Sequence[str | None], options: Collection[str]) -> str:
    def filled(match: re.Match[str]) -> str:
        assert values is not None
        return values_block(match[1], values, (match[2] or match[1].replace("?", "")).split())

    return _VALUES.sub(filled, _adapted(query, tuple(graphs), tuple(options)))


def values_block(variables: str, values: pl.DataFrame, columns: Sequence[str]) -> str:
    rows = dict.fromkeys(zip(*(map(str, values[name].to_list()) for name in columns), strict=True))
    return f"VALUES ({variables}) {{ ({inert(') ('.join(map(' '.join, rows)))}) }}"


def projection(query: str, options: Collection[str]) -> list[str]:
    """The names of the columns of a query's answer."""
    clause = _adapted(query, (None,), tuple(options)).partition("SELECT")[2].partition("WHERE")[0]
    return re.findall(r"\?(\w+)", re.sub(r"\([^()]*(\([^()]*\))?[^()]* AS ", "", clause))


def nested(query: str, subquery: str) -> str:
    """The query, with another in place of its line marked `# subquery`."""
    return re.sub(r".* # subquery", lambda _: f"{{ {subquery} }}", _text(query))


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
