"""Triples that cannot all hold, for the clues that look at values or along paths."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, combinations, islice, product

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from kgpop.shapes.arrays import Ints, Mask, cells, find, nothing
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import OWL

# Selection asks again about what it has chosen, so the seats beyond these are found if they matter.
_MOST_SEATS = 64


@dataclass(frozen=True)
class Group:
    """At most `room` of the options hold, if all that is `given` does. An option holds if any of its triples does."""

    options: Sequence[Sequence[Fact]]
    room: int
    given: Sequence[Fact] = ()

    @classmethod
    def not_all(cls, *triples: Fact) -> "Group":
        distinct = dict.fromkeys(triples)
        return cls([[triple] for triple in distinct], len(distinct) - 1)


@dataclass
class View:
    """The facts and some candidates together, as terms."""

    triples: Triples
    facts: Neighbourhood
    _only: dict[str, Ints] | None = None
    _rows: dict[str, dict[Fact, list[int]]] = field(default_factory=dict)
    _proposed_at: dict[Role, dict[str, list[Fact]]] = field(default_factory=dict)
    _known: set[int] = field(default_factory=set)

    def rows_of(self, relation: str) -> Ints:
        if self._only is not None:
            return self._only.get(relation, nothing())
        return self.triples.by_relation.get(self.facts.numbering.numbers.get(relation, -1), nothing())

    @property
    def is_narrowed(self) -> bool:
        return self._only is not None

    def only(self, rows: dict[str, Ints]) -> "View":
        """With just these candidates of each relation, which saves spelling the others."""
        return View(self.triples, self.facts, rows)

    def proposed(self, relation: str) -> dict[Fact, list[int]]:
        """The relation's candidates, with their rows."""
        if relation not in self._rows:
            rows = self.rows_of(relation)
            found = self._rows[relation] = {}
            for row, triple in zip(rows.tolist(), self.facts.numbering.facts(self.triples[rows]), strict=True):
                found.setdefault(triple, []).append(row)
            self._known.update(rows[self.facts.holds(self.triples[rows])].tolist())
        return self._rows[relation]

    def rows(self, triple: Fact) -> list[int]:
        return self.proposed(triple.relation).get(triple, [])

    def proposers(self, *roles: Role) -> set[str]:
        """The nodes to which candidates give any of the roles."""
        return {triple.end(role.side) for role in roles for triple in self.proposed(role.relation)}

    def at(self, entities: Iterable[str], role: Role) -> dict[str, list[Fact]]:
        """For each entity, the facts and the candidates in which it holds the role."""
        if not (entities := sorted(set(entities))):
            return {}
        if role not in self._proposed_at:
            self._proposed_at[role] = defaultdict(list)
            for triple in self.proposed(role.relation):
                self._proposed_at[role][triple.end(role.side)].append(triple)
        held, proposed = self.facts.facts_at([(entity, role) for entity in entities]), self._proposed_at[role]
        return {one: sorted({*own, *proposed.get(one, ())}) for one, own in zip(entities, held, strict=True)}

    def reachable(self, entities: Collection[str], roles: Collection[Role]) -> set[tuple[Fact, Side]]:
        """The triples on all paths that start at the entities and follow the roles, each with its nearer side."""
        found, seen, front = set[tuple[Fact, Side]](), set(entities), set(entities)
        while front:
            steps = {(triple, role.side) for role in roles for triple in chain(*self.at(front, role).values())}
            front = {triple.end(side.opposite) for triple, side in steps} - seen
            found |= steps
            seen |= front
        return found

    def identities(self, entities: Collection[str]) -> Iterator[tuple[list[str], list[Fact]]]:
        """The sets of names that owl:sameAs gives the entities, each with the new links that it rests on."""
        roles = [Role(OWL.sameAs, side) for side in Side]
        entities = {*entities, *self.proposers(*roles)}
        links = sorted({link for link, _ in self.reachable(entities, roles)})
        same = DisjointSet(sorted({*entities, *(link.end(side) for link in links for side in Side)}))
        for link in filter(self.is_fact, links):
            same.merge(link.subject, link.object)
        yield from ((sorted(names), []) for names in same.subsets())
        new = [link for link in links if not self.is_fact(link) and not same.connected(link.subject, link.object)]
        yield from ((sorted(same.subset(link.subject) | same.subset(link.object)), [link]) for link in new)
        joining = defaultdict(list)
        for link in new:
            same.merge(link.subject, link.object)
        for link in new:
            joining[same[link.subject]].append(link)
        yield from ((sorted(same.subset(name)), given) for name, given in joining.items() if len(given) > 1)

    def may_link(self, rows: Ints, role: Role) -> Mask:
        """Whether a fact or a candidate may give each one's subject its object as a value in the role."""
        triples, facts, nodes = self.triples[rows], self.facts, len(self.facts.numbering.nodes)
        found = (triples.object >= triples.entities) & (role.side is Side.SUBJECT)  # only a look-up can tell
        if (relation := facts.numbering.numbers.get(role.relation)) is None:
            return found
        pair, others = facts.pair(triples.subject, triples.object), self.triples[self.rows_of(role.relation)]
        proposed = np.sort(others.end(role.side) * nodes + others.end(role.side.opposite))
        is_fact = cells(facts.links, pair, np.full(len(pair), 2 * relation + role.side)) > 0
        return np.asarray(found | is_fact | (find(triples.subject * nodes + triples.object, proposed) >= 0))

    @cached_property
    def typed(self) -> Ints | None:
        """The nodes to which candidates give a class, if any."""
        is_typing = self.facts.class_given(self.triples) >= 0
        return np.unique(self.triples.subject[is_typing]) if is_typing.any() else None

    def holders(self, role: int, nodes: Ints) -> Ints:
        """Those of the nodes that hold the role in a fact or in a candidate."""
        proposed = self.triples.end(role % 2)[self.triples.by_relation.get(role // 2, nothing())]
        return nodes[(cells(self.facts.values, nodes, np.full(len(nodes), role)) > 0) | np.isin(nodes, proposed)]

    def is_fact(self, triple: Fact) -> bool:
        rows = self.rows(triple)
        return not rows or rows[0] in self._known

    def clashes(self, group: Group) -> Iterator[tuple[Fact, list[Fact]]]:
        """The candidates that break the group with facts alone, each with some of those. None clashes with itself."""
        held = {n: fact for n, option in enumerate(group.options) for fact in option if self.is_fact(fact)}
        missing = [triple for triple in group.given if not self.is_fact(triple)]
        some = list(islice(held.items(), _MOST_SEATS))
        if len(missing) == 1 and len(held) > group.room:
            yield missing[0], [fact for _, fact in some]
        for n, option in enumerate(() if missing else group.options):
            if len(held) - (n in held) >= group.room:
                for triple in option:
                    if self.rows(triple) and (n not in held or self.is_fact(triple)):
                        yield triple, [fact for other, fact in some if other != n]

    def seats(self, group: Group) -> Iterator[tuple[Sequence[Fact], int]]:
        """Sets of new candidates, each with how many of them may be accepted."""
        free = [option for option in group.options if not any(map(self.is_fact, option))]
        missing = [triple for triple in group.given if not self.is_fact(triple)]
        room = group.room - (len(group.options) - len(free))
        if len(free) <= room or not (free or missing):
            return iter(())
        if not missing:
            return islice(((choice, max(room, 0)) for choice in product(*free)), _MOST_SEATS)
        too_many = (choice for options in combinations(free, max(room + 1, 0)) for choice in product(*options))
        return islice((([*missing, *choice], len(missing) + len(choice) - 1) for choice in too_many), _MOST_SEATS)
