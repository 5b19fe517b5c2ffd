"""Checks a caller's tables, and turns them into arrays."""
