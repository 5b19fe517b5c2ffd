"""Bases for management commands."""
