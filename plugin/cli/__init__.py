"""The command line. It only calls the public API."""

from kgpop.cli.commands import main

run = main.run

__all__ = ["main", "run"]
