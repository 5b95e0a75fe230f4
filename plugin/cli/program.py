"""What all commands share: how they take options, fail, and stop."""

import gc
import os
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from kgpop.cli.output import say
from kgpop.errors import KgpopError, StoreError
from kgpop.interrupts import finishing
from kgpop.secrets import is_address, shown

INTERRUPTED = 130
# Imports and batches make many objects and little garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click would silently keep the last value of an option that is given twice."""
        for option, times in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                raise click.UsageError(f"{option.opts[-1]} can be given only once", ctx)
        return super().parse_args(ctx, args)


class Program(click.Group):
    command_class = _Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, args: Sequence[str] | None = None, *positional: Any, **options: Any) -> NoReturn:
        arguments = list(sys.argv[1:] if args is None else args)
        try:
            # Once a change is committed, the command runs to its end and says so.
            with finishing(reraise=False):
                sys.exit(super().main(args, *positional, **{**options, "standalone_mode": False}))
        except click.exceptions.NoArgsIsHelpError as error:
            message, status = error.format_message(), error.exit_code
        except click.ClickException as error:
            message, status = f"error: {error.format_message()}\nSee `kgpop --help`.", error.exit_code
        except KgpopError as error:
            message, status = f"error: {error}", error.exit_status
        except OSError as error:
            message, status = f"error: {error}", StoreError.exit_status
        except click.Abort as error:
            message, status = ". ".join(["interrupted", *getattr(error.__cause__, "args", ())]), INTERRUPTED
        say(_without_secrets(message, arguments))
        sys.exit(status)

    def run(self) -> NoReturn:
        """As a process of its own."""
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            self.main(prog_name="kgpop")
        except SystemExit as stop:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                sys.stdout.flush()
                sys.stderr.flush()
            except (OSError, AttributeError):
                os._exit(_status(stop))  # or Python would try again, and print a traceback
            if stop.code:
                os._exit(_status(stop))  # or Python would wait for the queries that other threads still run
            raise


def _status(stop: SystemExit) -> int:
    return stop.code if isinstance(stop.code, int) else 0


def _without_secrets(message: str, arguments: list[str]) -> str:
    """A URL may have been typed in any place, and so be quoted by any message."""
    for argument in arguments:
        value = argument.partition("=")[2] if argument.startswith("--") else argument
        for spelling in (value, repr(value)[1:-1], os.path.normpath(value)) if is_address(value) else ():
            message = message.replace(spelling, shown(value))
    return message
