"""What the SPARQL endpoint lets through."""

import re

import pyoxigraph as ox

from kgpop.errors import InputError

# Strings, IRIs, comments and escapes in names, in which a keyword or a brace means nothing.
_OPAQUE = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"""|\'\'\'(?:[^'\\]|\\.|'(?!\'\'))*+\'\'\'|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+\''''
    r"""|<[^<>"{}|^`\x00-\x20]*+>|#[^\n\r]*+|\\[^uU]""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u|U0000)(00(?:[46][1-9A-Fa-f]|[57][0-9Aa]))")
_ONLY_INSERTS = re.compile(r"(?:\s|;|PREFIX\s*[^\s:;{]*+:|BASE|VERSION|INSERT\s*DATA\s*\{\})*+", re.IGNORECASE)


class Refused(InputError):
    """Valid SPARQL that the gate does not allow."""


def check_query(query: str) -> None:
    """SERVICE would have this machine send requests wherever a client likes.

    A query is free of it if it still parses with that word misspelt everywhere, which does no harm to names and texts.
    """
    plain = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), query)
    misspelt = re.sub("(?i)servic(?=e)", "servix", plain)
    try:
        if misspelt != plain:
            ox.Store().query(misspelt)
    except SyntaxError:
        raise Refused("a query with SERVICE is not passed through, nor one with that word that is not valid") from None


def inserted(update: str) -> bytes:
    """The triples of an update that has only INSERT DATA, as N-Triples."""
    outline, depth, bare = [], 0, _OPAQUE.sub(" ", update)
    for part in re.split("([{}])", bare):
        depth -= part == "}"
        outline += [part] * (depth == 0)
        depth += part == "{"
    if depth or not _ONLY_INSERTS.fullmatch("".join(outline)) or re.search(r"\\[uU]", bare):
        raise Refused("only INSERT DATA goes through the gate; other updates are refused")
    store = ox.Store()
    try:
        store.update(update)
    except (SyntaxError, RuntimeError) as error:
        raise InputError(f"the update is not valid SPARQL: {error}") from None
    return ox.serialize((quad.triple for quad in store), format=ox.RdfFormat.N_TRIPLES) or b""
