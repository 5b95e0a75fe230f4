"""What the containers of a nested statement lend it: their text, source and extractor, and their nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from kgpop.loaders.fields import CONTEXT_FIELDS, NODE_FIELDS, keys_of
from kgpop.loaders.objects import as_dict, as_text, is_nested, joined_tokens, plain
from kgpop.loaders.records import Node, Record, with_nodes

NODE_LISTS = ("nodes", "entities")
# A library's own chunks and documents, and the links that tie them together, are no knowledge.
_PASSAGES = ("Chunk", "Document", "text_chunk")
_PLUMBING = ("FROM_CHUNK", "FROM_DOCUMENT", "NEXT_CHUNK")


def read_node(value: Any) -> Node:
    if not isinstance(value := plain(value), dict):
        return Node(as_text(value))
    cells = {name: as_text(value[key]) for name, key in keys_of(value, NODE_FIELDS).items()}
    name = cells.get("name") or as_text(as_dict(value.get("properties")).get("name"))
    if not name and cells.get("type") and not {"type", "properties"} & value.keys():
        return Node(cells["type"], None, cells.get("id"))  # with no name beside it, a label is the name
    return Node(name or cells.get("id"), cells.get("type"), cells.get("id"))


@dataclass(frozen=True)
class Surroundings:
    context: Record = field(default_factory=dict)
    nodes: Mapping[str, Node] = field(default_factory=dict)
    passages: Mapping[str, str | None] = field(default_factory=dict)
    """The text of each chunk, and of the chunk of each node that has one."""

    def within(self, container: dict[Any, Any], parts: dict[str, Any]) -> "Surroundings":
        """Those of what the container holds. `parts` are its lists and dictionaries."""
        inner = replace(self, context=self.context | _context(container))
        nodes, passages = {}, dict[str, str | None]()
        for key, node, text in (found for name in NODE_LISTS for found in _listed_nodes(parts.get(name, ()))):
            if node.type in _PASSAGES and text is not None:
                passages[key] = text
            else:
                nodes[key] = node
        for link in map(as_dict, parts.get("relationships", ()) if passages else ()):
            if link.get("type") == "FROM_CHUNK":
                passages[str(link.get("start_node_id"))] = passages.get(str(link.get("end_node_id")))
        return replace(inner, nodes={**self.nodes, **nodes}, passages=passages) if nodes or passages else inner

    def is_plumbing(self, predicate: str | None, *ends: Node) -> bool:
        return predicate in _PLUMBING or any(end.name in self.passages and end.name not in self.nodes for end in ends)

    def statement(self, details: Record, subject: Node, value: Node) -> Record:
        record = self.context | details
        for end, node in (("subject", subject), ("object", value)):
            record[end] = node.name
            record |= {f"{end}_{part}": text for part, text in (("type", node.type), ("id", node.id)) if text}
        passages = (self.passages.get(key or "") for key in (record.get("source"), subject.name, value.name))
        record["text"] = record.get("text") or next(filter(None, passages), None)
        return with_nodes(record, self.nodes)


def _context(container: dict[Any, Any]) -> Record:
    cells = {name: container[key] for name, key in keys_of(container, CONTEXT_FIELDS).items()}
    if document := as_dict(cells.get("source")):
        origin = document.get("id") or as_dict(document.get("metadata")).get("source")
        cells |= {"text": document.get("page_content"), "source": origin}
    cells = {"source": container.get("id", container.get("id_")), "text": joined_tokens(container)} | cells
    return {name: text for name, cell in cells.items() if not is_nested(cell) and (text := as_text(cell))}


def _listed_nodes(listed: Any) -> Iterator[tuple[str, Node, str | None]]:
    """The key, the node and any text of each."""
    for key, item in listed.items() if isinstance(listed, dict) else ((None, item) for item in listed):
        if item := as_dict(item):
            node, text = read_node(item), item.get("text") or as_dict(item.get("properties")).get("text")
            yield str(key or node.id or node.name), node, as_text(text)
