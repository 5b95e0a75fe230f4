"""Runs: the record of what kgpop wrote, in a named graph each, and the only code that changes a graph."""
