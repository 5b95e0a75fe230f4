"""The Dask cluster that `--scheduler` names."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

import click

from kgpop.errors import InputError, SolverError
from kgpop.secrets import shown

scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Hand the heavy steps to this Dask cluster.")


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: run `pip install ".[dask]"` in the clone') from None
    try:
        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SolverError(
            f"the Dask scheduler at {shown(address)} cannot be reached ({type(error).__name__})"
        ) from None
    with client:
        yield client.get_executor(pure=False, retries=2)  # type: ignore[no-untyped-call]
