"""What a language model writes when it has no answer."""

import re

from kgpop.loaders.fields import words
from kgpop.shapes.names import folded

_MISSING = re.compile(
    r"(?i)\W*(n/?a|n\.a|none|null|nil|nan|undefined|unknown|unspecified|unavailable|unclear"
    r"|missing|empty|tbd|tba|various"
    r"|(none|not|no|unknown) (\w+ ){0,4}"
    r"(specified|mentioned|provided|given|stated|found|available|applicable|known|listed)\b.*"
    r"|no (data|information|value|answer|info)\b.*|unknown \w+|x{3,}|未知|不详|暂无|无)?\W*"
)
_REFERENCE = re.compile(
    r"[Ii]t|[Ss]?[Hh]e|[Tt]hey|[Ww]e|I|you|him|her|them|who|which|[Tt]h(is|at|ese|ose)"
    r"|([Tt]h(is|at|ese|ose)|[Hh](is|er)|[Ii]ts|[Tt]heir)( [a-z]+)+"
)
# The words of a prompt's schema, whatever the graph's classes are.
_SCHEMA_WORDS = frozenset(
    words("""string text number integer float boolean date datetime year value literal url entity thing subject
    object head tail name person place location organisation organization company city country""")
)


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text))


def is_reference(text: str) -> bool:
    """A pronoun, or a phrase such as `this album`, which an open extractor leaves unresolved."""
    return bool(_REFERENCE.fullmatch(text))


def is_schema_word(text: str) -> bool:
    return re.sub(r"^xsd|\d$", "", folded(text)) in _SCHEMA_WORDS and " " not in text
