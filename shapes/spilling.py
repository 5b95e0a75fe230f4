"""A large batch's arrays wait in temporary files, so that only those of the step at hand take memory."""

import ctypes
import mmap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import cached_property, wraps
from tempfile import TemporaryFile
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakSet

import numpy as np

SPILLED_FROM = 500_000
"""Rows."""

T = TypeVar("T")
_maps, _maps_lock = WeakSet[mmap.mmap](), Lock()


def spilled(value: T) -> T:
    """The same array, or dataclass of arrays. It may now be read-only."""
    if isinstance(value, np.ndarray):
        return _mapped(value) if value.size >= SPILLED_FROM and value.flags.writeable else value  # type: ignore[return-value]
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        moved = {name: new for name, part in parts.items() if (new := spilled(part)) is not part}
        return replace(value, **moved) if moved else value
    return value


def spilled_property(work_out: Callable[[Any], T]) -> "cached_property[T]":
    return cached_property(wraps(work_out)(lambda owner: spilled(work_out(owner))))


def _mapped(array: np.ndarray) -> np.ndarray:
    with suppress(OSError), TemporaryFile() as file:  # without room on the disk, it stays where it is
        release()
        array.tofile(file)
        file.flush()
        memory = mmap.mmap(file.fileno(), array.nbytes, access=mmap.ACCESS_READ)
        with _maps_lock:
            _maps.add(memory)
        return np.frombuffer(memory, array.dtype).reshape(array.shape)
    return array


def release() -> None:
    """Let go of the pages that have been read."""
    with _maps_lock:
        for memory in _maps if hasattr(mmap, "MADV_DONTNEED") else ():
            memory.madvise(mmap.MADV_DONTNEED)


def end_step(rows: int) -> None:
    """After a step on so many rows. glibc keeps what NumPy and the store have freed, where Polars cannot use it."""
    if rows >= SPILLED_FROM:
        release()
        with suppress(AttributeError, OSError, TypeError):
            ctypes.CDLL(None).malloc_trim(0)
