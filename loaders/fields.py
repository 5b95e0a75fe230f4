"""The fields of a statement, and the names under which tables and JSON have them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any


class Fields(dict[str, Sequence[str]]):
    """For each field, the names that stand for it, the best first."""

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _of_end(ends: str, *suffixes: str) -> tuple[str, ...]:
    return tuple(end + suffix for suffix in suffixes for end in ends.split())


_SUBJECTS = "subject head source sourcenode startnode entity1 node1"
_OBJECTS = "object tail target targetnode endnode entity2 node2"
TRIPLE_FIELDS = Fields(
    {
        "subject": (
            *words("subject head subj sub s h headentity entity1 e1 node1 头实体 主体 主语 实体1"),
            *_of_end(_SUBJECTS, "name", "text", "entity"),
            *words("sourcenodeid startnodeid startid sourcenode startnode entity 实体 source sourceid from src"),
        ),
        "predicate": (
            *words("predicate relation rel pred p r property relationship relationtype relationshiptype relationname"),
            *words("attributename 关系 谓词 谓语 属性 属性名 edge edgetype type label verb"),
        ),
        "object": (
            *words("object tail obj o t tailentity entity2 e2 node2 尾实体 客体 宾语 实体2"),
            *_of_end(_OBJECTS, "name", "text", "entity"),
            *words("targetnodeid endnodeid endid targetnode endnode target targetid to dst"),
            *words("value attributevalue attribute 值 属性值"),
        ),
    }
)
CONFIDENCE_NAMES = words("""confidence score probability prob conf confidencescore certainty
    hasconfidencescore extractionconfidencescore 置信度""")
CONTEXT_FIELDS = Fields(
    {
        "source": words(
            "source sourceid sentenceid sentid provenance docid document tripletsourceid textunitids publications"
        ),
        "text": words("text sentence sent sourcetext supportingtext evidence pagecontent context passage 句子 文本"),
        "extractor": words("extractor model system annotator primaryknowledgesource"),
    }
)
# A sequence has the first seven in this order.
STATEMENT_FIELDS = Fields(
    {
        **TRIPLE_FIELDS,
        "confidence": CONFIDENCE_NAMES,
        **CONTEXT_FIELDS,
        "negated": words("negated negation isnegated negative"),
        "polarity": ("polarity",),
        "description": ("description",),
        "subject_type": _of_end(_SUBJECTS, "type", "category"),
        "object_type": _of_end(_OBJECTS, "type", "category"),
        "subject_id": ("subjectid", "headid"),
        "object_id": ("objectid", "tailid"),
    }
)
NODE_FIELDS = Fields(
    {
        "id": ("id",),
        "name": words("name title text"),
        "type": words("type category label entitytype"),
    }
)


def key_of(name: object) -> str:
    """Case, spaces and punctuation do not matter, nor does Neo4j's `(Group)` or a column's `:type`."""
    return re.sub(r"(?<=[_:]ID)\(.*\)$|(?<=\w):\w+$|[\W_]+", "", str(name)).casefold()


def match_fields(names: Iterable[object], fields: Fields) -> dict[str, int]:
    """The position of each field among the names."""
    keys = [key_of(name) for name in names]
    found: dict[str, int] = {}
    for field, aliases in fields.items():
        free = (keys.index(alias) for alias in aliases if alias in keys and keys.index(alias) not in found.values())
        if (position := next(free, None)) is not None:
            found[field] = position
    return found


def keys_of(value: Mapping[Any, Any], fields: Fields) -> dict[str, Any]:
    """The key of each field."""
    return _keys_of(tuple(value), fields)


@lru_cache(1024)
def _keys_of(keys: tuple[Any, ...], fields: Fields) -> dict[str, Any]:
    return {field: keys[position] for field, position in match_fields(keys, fields).items()}


def states_triples(found: Mapping[str, object]) -> bool:
    """GraphRAG has no predicate, only a description."""
    return "subject" in found and "object" in found and ("predicate" in found or "description" in found)
