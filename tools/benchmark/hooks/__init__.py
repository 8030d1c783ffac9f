"""Hooks that do real work, carried from a PostgreSQL backlog to each kind of target."""
