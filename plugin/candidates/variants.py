"""Names that are too unlike to be matched, and too alike for a second entity to be made."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from kgpop.shapes.names import folded

_FILLERS = frozenset(("a", "an", "the", "of", "and", "in"))
_TITLES = frozenset(("president", "queen", "king", "sir", "dr", "prof", "professor", "mr", "mrs", "ms", "saint", "st"))
_ROMAN = {numeral: str(n) for n, numeral in enumerate(("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"), 1)}
_SHORTEST_TYPO, _LONG_WORD, _MANY_WORDS = 5, 7, 3


class Wording(NamedTuple):
    words: tuple[str, ...]
    """Those before any comma: sorted, in the singular, with digits for Roman numerals."""
    minor: frozenset[str]
    """Those that may be left out: titles, middle initials, and common nouns beside a proper name."""
    region: frozenset[str]
    """The words after a comma or in brackets."""

    @classmethod
    def of(cls, name: str) -> "Wording":
        head, *rest = re.split(r", | \(", name, maxsplit=1)
        written = [word for word in re.findall(r"[^\W_]+", head) if word.lower() not in _FILLERS or word == head[-1:]]
        minor = (
            word
            for n, word in enumerate(written)
            if (word.islower() and not head.islower())
            or (n == 0 and word.lower() in _TITLES and len(written) > 2)
            or (0 < n < len(written) - 1 and len(word) == 1 and word.isalpha())
        )
        region = frozenset(map(_stem, re.findall(r"[^\W_]+", "".join(rest))))
        return cls(tuple(sorted(map(_stem, written))), frozenset(map(_stem, minor)), region)

    def may_be(self, other: "Wording") -> bool:
        if self.words == other.words:
            return bool(self.words) and not self._lies_elsewhere(other)
        if self.region != other.region:
            return False
        own, theirs = set(self.words) - set(other.words), set(other.words) - set(self.words)
        if len(own) == len(theirs) == 1:
            return _is_typo(own.pop(), theirs.pop(), len(self.words))
        if len(own) + len(theirs) != 1:
            return False
        is_long = min(len(self.words), len(other.words)) >= _MANY_WORDS and "".join(own | theirs).isalpha()
        return is_long or (own <= self.minor and theirs <= other.minor)

    def _lies_elsewhere(self, other: "Wording") -> bool:
        """An abbreviation tells nothing."""
        own, theirs = ({word for word in one.region if len(word) > 2 or word.isdigit()} for one in (self, other))
        return bool(own - set(self.words)) and bool(theirs) and own.isdisjoint(theirs)


def _stem(word: str) -> str:
    word = folded(word)
    return _ROMAN.get(word) or (word.removesuffix("s") if len(word) > 4 else word)


def _is_typo(word: str, other: str, words: int) -> bool:
    """One letter apart. In a short name that is more likely another name, as with Maria and Mario."""
    shortest = _SHORTEST_TYPO if words >= _MANY_WORDS else _LONG_WORD
    if not (word + other).isalpha() or min(len(word), len(other)) < shortest:
        return False
    alike = sum(block.size for block in SequenceMatcher(None, word, other).get_matching_blocks())
    return alike >= max(len(word), len(other)) - 1
