"""Names as people and models write them, and what is left of one when its spelling does not matter."""

import html
import re
import unicodedata
from enum import IntEnum
from typing import NamedTuple

import polars as pl

_WRAPPERS = ('""', "''", "“”", "‘’", "„“", "«»", "``", "**", "「」", "《》", "[]", "<>")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
# UTF-8 that was read as Windows-1252 starts so.
_SCRAMBLED = re.compile("[Â-ð][\u0080-¿ŒœŠšŸŽžƒˆ˜–-™]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h", "þ": "th"})
_ACCENTS = re.compile("[\u0300-\u036f]")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[^\w+#]+(?=\d)")
# + and # are part of names such as C++ and C#, and the marks of Indic scripts are no punctuation.
_PUNCTUATION = re.compile(r"[^\w+#\0\u0900-\u0dff\u0e31-\u0e4e\u3099\u309a]+|[_ʻʼ]+")
_QUALIFIER = re.compile(r"(?<=\S)\s*[(（]([^()（）]*)[)）]?$")
_ARTICLES = "(?:the|an?)"
_ARTICLE = re.compile(rf"(?i){_ARTICLES}\s+(?=\S)")
_LEGAL_FORMS = (
    r"inc|incorporated|corp|corporation|co|ltd|limited|llc|l\.l\.c|llp|plc|gmbh|ag|s\.a|s\.p\.a|n\.v|b\.v|oyj"
    r"|pty ltd|co\.?,? ltd"
)
_LEGAL_FORM = re.compile(rf"(?i)(?<=\w)\.?,?\s+({_LEGAL_FORMS})\.?$|(?<=\w\w)(股份有限公司|有限公司|株式会社)$")
_SAME_FORM = {"incorporated": "inc", "corporation": "corp", "limited": "ltd"}


def unscrambled(text: str) -> str:
    """As it was before a program read it in the wrong encoding."""
    if text.isascii() or not _SCRAMBLED.search(text):
        return text
    import ftfy

    return ftfy.fix_encoding(text)


def tidy(name: str) -> str:
    """The name in one Unicode form, with plain spaces and without HTML escapes."""
    if "&" in name and ";" in name:
        name = html.unescape(name)
    if not name.isascii():
        name = unicodedata.normalize("NFC", _INVISIBLE.sub("", unscrambled(name)))
    return " ".join(name.split())


def unwrapped(name: str) -> str:
    """Without the quotation marks or the Markdown around it."""
    while len(name) > 2 and name[0] + name[-1] in _WRAPPERS and name[-1] not in name.strip(name[0] + name[-1]):
        name = name[1:-1].strip()
    return name


def folded(name: str) -> str:
    """Without case, accents, spaces and punctuation. 1.5 is still not 15."""
    name = name.casefold()
    if not name.isascii():
        name = _ACCENTS.sub("", unicodedata.normalize("NFKD", name)).casefold().translate(_LETTERS)
    if name.isalnum():
        return name
    return _PUNCTUATION.sub("", _BETWEEN_DIGITS.sub("\0", name.replace("_", " ").replace("&", "and")))


def name_words(name: str) -> list[str]:
    """Each folded. `birthPlace` has two."""
    return [folded(word) for word in re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))]


def plain_keys(names: pl.Series) -> pl.Series:
    """Both keys of each name that is only English letters and has no affix, and null for the others.

    Most of a graph's names are such, and parsing each would take ten times as long.
    """
    has_affix = names.str.contains(f"(?i)^ *{_ARTICLES} | ({_LEGAL_FORMS})\\.? *$")
    keys = names.str.to_lowercase().str.replace_all("[ .'-]", "")
    return keys.set(has_affix | ~names.str.contains("^[ .'-]*[A-Za-z][A-Za-z .'-]*$"), None)


class Likeness(IntEnum):
    EXACT = 0
    CASE = 1
    SPELLING = 2
    AFFIX = 3
    """One has an article or a legal form that the other lacks."""
    QUALIFIER = 4
    """The graph's name has more in brackets."""
    OWN_QUALIFIER = 5
    REGION = 6
    """The graph's name goes on after a comma, as in Austin, Texas."""


class Name(NamedTuple):
    """`The Acme Corp. (band)` has the core `acme`, the legal form `corp` and the qualifier `band`."""

    text: str
    whole: str
    core: str
    legal_form: str = ""
    qualifier: str = ""

    @classmethod
    def parse(cls, text: str) -> "Name":
        rest = text = tidy(text.replace("_", " "))
        qualifier = form = ""
        if ("(" in rest or "（" in rest) and (found := _QUALIFIER.search(rest)):
            rest, qualifier = rest[: found.start()], found[1]
        if found := _ARTICLE.match(rest):
            rest = rest[found.end() :]
        if found := _LEGAL_FORM.search(rest, max(len(rest) - 16, 0)):
            rest, form = rest[: found.start()], folded(found[1] or found[2])
        whole = folded(text) or text
        return cls(text, whole, whole if rest == text else folded(rest) or whole, _SAME_FORM.get(form, form), qualifier)

    def likeness(self, known: "Name") -> Likeness | None:
        """How closely this name matches one of the graph's, if at all."""
        if self.whole == known.whole:
            if self.text.casefold() != known.text.casefold():
                return Likeness.SPELLING
            return Likeness.EXACT if self.text == known.text else Likeness.CASE
        if self.core == known.whole and known.qualifier and not self.qualifier:
            return Likeness.AFFIX
        if self.core != known.core or "" != self.legal_form != known.legal_form != "":
            return None
        own, theirs = ({folded(word) for word in name.qualifier.split()} for name in (self, known))
        if own <= theirs:
            return Likeness.AFFIX if own == theirs else Likeness.QUALIFIER
        return Likeness.OWN_QUALIFIER if theirs < own else None
