"""Output files, which are whole or not there."""

import os
import uuid
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from kgpop.errors import InputError
from kgpop.secrets import shown

FilePath = str | PathLike[str]


def write_file(path: FilePath, content: str | bytes | Iterable[str]) -> None:
    def fill(file: Path) -> None:
        with file.open("wb") as stream:
            for piece in [content] if isinstance(content, str | bytes) else content:
                stream.write(piece.encode() if isinstance(piece, str) else piece)

    target = Path(path)
    draft = target.resolve().with_name(f".kgpop-{uuid.uuid4().hex}")
    try:
        if target.exists() and not target.is_file():  # such as /dev/stdout, which must not be replaced
            fill(target)
        else:
            fill(draft)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target.resolve())
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace another file of the call."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        target = Path(path).resolve()
        if str(target) in taken:
            raise InputError(f"{shown(path)} is also an input or another output of this command; choose another name")
        if os.path.isdir(target) or not (os.path.exists(target) or os.access(target.parent, os.W_OK)):
            raise InputError(f"{shown(path)}: cannot write a file there")
        taken.add(str(target))
