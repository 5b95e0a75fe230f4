"""The command line. It only calls the public API."""

from kgpop.cli.commands import main

__all__ = ["main"]
