"""The errors that kgpop raises on purpose. Every layer may import this module."""


class KgpopError(Exception):
    """A failure whose message is meant for the user."""

    exit_status = 3


class InputError(KgpopError):
    """Bad usage, or a file that cannot be read as what it should be."""

    exit_status = 2


class StoreError(KgpopError):
    """The store or endpoint failed, or gave an answer that cannot be trusted."""


class SolverError(KgpopError):
    """No selection that respects the clues could be confirmed."""
