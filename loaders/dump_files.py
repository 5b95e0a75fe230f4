"""Dump files of any format as batches of quads."""

from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any

import pyoxigraph as ox

from kgpop.loaders.dumps import DumpLog
from kgpop.loaders.registry import DUMP_READERS, find_reader
from kgpop.loaders.streams import open_source


def read_dump(
    path: str | PathLike[str], on_batch: Callable[[DumpLog], None] = lambda log: None, **options: Any
) -> Iterator[list[ox.Quad]]:
    """`options` are those of DumpLog."""
    with open_source(path) as source:
        log = DumpLog(source, **options)
        on_batch(log)
        for batch in log.counted(find_reader(DUMP_READERS, source, log.format)(source, log)):
            yield batch
            on_batch(log)
