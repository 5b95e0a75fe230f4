"""The entities and classes that a name may stand for in a statement."""

import re
from collections import Counter
from functools import cache

from kgpop.candidates.index import Hit
from kgpop.candidates.names import Names
from kgpop.candidates.placeholders import is_missing, is_reference, is_schema_word
from kgpop.shapes.names import Likeness, Name, folded, name_words
from kgpop.shapes.ontology import with_ancestors
from kgpop.shapes.roles import Side
from kgpop.shapes.terms import PREFIXED, as_iri, local_name
from kgpop.shapes.vocabulary import OWL, RDF, RDFS, TYPES

MOST_NAMESAKES = 50
# Other ids, such as 0 or n1, hold only within their own file.
_PUBLIC_ID = re.compile(rf"Q\d+|/?[mg][/.]\w+|{PREFIXED}")
_USUAL_ENDING = 0.1


class Finder:
    """It remembers its answers, so it serves one batch."""

    def __init__(self, names: Names) -> None:
        self._names, self._schema = names, names.schema
        self._search = cache(lambda text, relation: names.entities.find(Name.parse(text), relation))
        self._endings, self.narrowed = cache(self._usual_endings), cache(self._narrowed)
        self.class_named, self._echoes = cache(self._class_named), cache(self._own_names)
        self._in_region = cache(self._placed)

    def hits(self, text: str, relation: str) -> list[Hit]:
        """The best first. Only without an index do they depend on the relation."""
        return self._search(text, RDF.type if self._names.entities.is_indexed else relation)

    def entities(self, text: str, relation: str, side: Side) -> list[Hit]:
        """The closest matches that can stand at this end."""
        if side is Side.OBJECT and relation in TYPES[:2]:
            return [Hit(Likeness.EXACT, name)] if (name := self.class_named(text)) else []
        if self.echoes(text, relation) or is_reference(text):
            return []
        hits = [
            hit
            for hit in self.hits(text, relation)
            if not self._is_schema(hit.term) or self.takes_schema(relation, side)
        ]
        if is_missing(text) or is_schema_word(text) or self.names_schema(text, relation):
            loosest = Likeness.EXACT if is_missing(text) else Likeness.CASE
            return _closest([hit for hit in hits if hit.likeness <= loosest])
        if side is Side.OBJECT and all(hit.likeness > Likeness.AFFIX for hit in hits):
            hits += self._spelled([f"{text} {ending}" for ending in self._endings(relation)], relation)
        if not hits and text.count(", ") > 1:  # a town and its county, and then their country
            hits += self._spelled([text.rpartition(", ")[0]], relation)
        if not hits and 0 < text.count(", ") < 3:
            return self._in_region(*text.split(", ", 1), relation=relation, side=side)
        return _closest(sorted(hits or self._reworded(text, relation)))

    def _spelled(self, texts: list[str], relation: str) -> list[Hit]:
        """The individuals that have one of these other names."""
        hits = (hit for text in texts for hit in self.hits(text, relation) if hit.likeness <= Likeness.AFFIX)
        return [Hit(Likeness.QUALIFIER, hit.term) for hit in hits if not self._is_schema(hit.term)]

    def _reworded(self, text: str, relation: str) -> list[Hit]:
        """A last word in lower case is a common noun: a plural, or a qualifier without its brackets."""
        rest, _, noun = text.rpartition(" ")
        if not (noun.isalpha() and noun.islower()):
            return []
        singulars = [text.removesuffix(plural) for plural in ("s", "es") if noun.endswith(plural) and len(noun) > 4]
        qualified = self.hits(f"{rest} ({noun})", relation) if rest else []
        return self._spelled(singulars, relation) or [hit for hit in qualified if hit.likeness is Likeness.QUALIFIER]

    def _placed(self, *parts: str, relation: str, side: Side) -> list[Hit]:
        """`Paris, France` is the Paris that has France as a value."""
        places, regions = (
            [hit.term for hit in self.entities(part, relation, side) if hit.likeness <= Likeness.AFFIX][:MOST_NAMESAKES]
            for part in parts
        )
        found = places if places == regions else self._names.entities.linked(places, regions)
        return [Hit(Likeness.AFFIX, term) for term in found]

    def _usual_endings(self, relation: str) -> set[str]:
        """The last words that go without saying, as in `English language` or, for a genre, `Rock music`."""
        objects = [term for term in self._names.habits[relation].ends[Side.OBJECT] if term[0] == "<"]
        counts = Counter(words[-1] for term in objects if len(words := name_words(local_name(term))) > 1)
        usual = {word for word, n in counts.items() if n > max(2, _USUAL_ENDING * len(objects)) and word.isalpha()}
        return usual | set(name_words(local_name(relation))[-1:])

    def by_id(self, id: str, relation: str) -> str | None:
        if term := as_iri(id):
            return self._names.spellings.held(term)
        hits = self.hits(id, relation) if _PUBLIC_ID.fullmatch(id) else []
        terms = {hit.term for hit in hits if folded(local_name(hit.term)) == folded(id)}
        return terms.pop() if len(terms) == 1 else None

    def _narrowed(self, terms: tuple[str, ...], type: str | None) -> tuple[str, ...]:
        """Namesakes of the given type, if there are any, and one of each set of twins."""
        if not 1 < len(terms) <= MOST_NAMESAKES:
            return terms
        if type and (wanted := self.class_named(type)):
            classes = self._names.entities.classes(list(terms))
            fitting = [term for term in terms if wanted in with_ancestors(classes[term], self._schema.parents)]
            terms = tuple(fitting) or terms
        return tuple(self._names.entities.without_twins(list(terms)))

    def _class_named(self, text: str) -> str | None:
        """KGX lists several, the narrowest first."""
        text = re.split(r"\|| (?=\w+:)", text)[0]
        if self._is_class(term := as_iri(text) or text):
            return term
        hits = [hit for hit in self.hits(text, RDF.type) if hit.likeness <= Likeness.SPELLING]
        best = [hit.term for hit in _closest([hit for hit in hits if self._is_class(hit.term)])]
        return next((term for term in best if term in self._names.classes()), best[0] if best else None)

    def _is_class(self, term: str) -> bool:
        return term in self._schema.classes or term in self._names.classes()

    def _is_schema(self, term: str) -> bool:
        return term in self._schema.terms or term in self._names.classes()

    def takes_schema(self, relation: str, side: Side) -> bool:
        """Some graphs state facts of classes, as those of the life sciences do."""
        has_class_range = not {OWL.Class, RDFS.Class}.isdisjoint(self._schema.ranges.get(relation, ()))
        if side is Side.OBJECT and (relation in TYPES or has_class_range):
            return True
        return relation not in RDFS and any(map(self._is_schema, self._names.habits[relation].ends[side]))

    def names_schema(self, text: str, relation: str) -> bool:
        return self._names.relations.is_name(text) or any(
            hit.likeness <= Likeness.SPELLING and self._is_schema(hit.term) for hit in self.hits(text, relation)
        )

    def echoes(self, text: str, relation: str) -> bool:
        """Whether the text is the relation's own name, the last word of that, or the class of its objects."""
        return folded(text) in self._echoes(relation)

    def _own_names(self, relation: str) -> set[str]:
        own, ranges = local_name(relation), self._schema.ranges.get(relation, ())
        return set(map(folded, (own, *name_words(own)[-1:], *map(local_name, ranges))))


def _closest(hits: list[Hit]) -> list[Hit]:
    """`Auburn, Alabama` is as close to Auburn as `Auburn (singer)` is."""
    best = hits[0].likeness if hits else None
    return [
        hit for hit in hits if hit.likeness == best or (best, hit.likeness) == (Likeness.QUALIFIER, Likeness.REGION)
    ]


def backed_by(hits: list[Hit], sentence: str | None) -> list[Hit]:
    """Those with the most words of their qualifier in the sentence. A name with a region never stands alone without."""
    if not any(hit.qualifier for hit in hits) or (len(hits) == 1 and hits[0].likeness is not Likeness.REGION):
        return hits
    said = set(name_words(sentence or ""))

    def is_said(word: str) -> bool:
        return (word in said and len(word) > 3) or (not word.isascii() and word in (sentence or ""))

    counts = [sum(map(is_said, name_words(hit.qualifier))) for hit in hits]
    if not max(counts) and all(hit.likeness is Likeness.REGION for hit in hits):
        return []
    return [hit for hit, count in zip(hits, counts, strict=True) if count == max(counts)]
