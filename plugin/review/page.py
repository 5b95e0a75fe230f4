"""A page with its style, script and data inside it."""

from pathlib import Path

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}


def render(name: str, data: dict[str, object]) -> str:
    """Users' text reaches the page only as JSON, and its script only ever sets that as text."""
    return _TEMPLATES.get_template(f"{name}.html").render(data=data)
