"""Hears of the host's saves and deletes, and hands them to `sync` once they commit."""
