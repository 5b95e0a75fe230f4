"""Addresses as messages may show them. Every layer may import this module."""

import re

_PARTS = re.compile(r"\s*([A-Za-z][\w+.-]*:/+)?([^/?#]*)([^?#;]*)(.*)", re.DOTALL)
_LOOKS_LIKE_ADDRESS = re.compile(r"://|:.*@|\?.*=", re.DOTALL)


def is_address(text: str) -> bool:
    """Whether the text is a URL, also a mistyped one."""
    return bool(_LOOKS_LIKE_ADDRESS.search(text))


def shown(text: object) -> str:
    """A URL without its user part, query and fragment, and any other text as it is."""
    parts = _PARTS.fullmatch(str(text))
    if not (parts and is_address(str(text))):
        return str(text)
    scheme, authority, path, rest = parts.groups("")
    host = authority.rpartition("@")[2]
    # A password that holds `/`, `?` or `#` ends the authority early, and then passes for a port or a path.
    is_host = re.fullmatch(r"(\[[\w:.]+\]|[^:]*)(:\d*)?", host)
    may_be_password = "@" in path or ("@" in rest and not (path and is_host))
    return f"{scheme}***" if ":" in authority and may_be_password else f"{scheme}{host}{path}"
