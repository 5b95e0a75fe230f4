"""Roles, statistics and clues, and their form as SHACL."""
