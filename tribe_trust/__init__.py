"""Fuses conflicting votes, ratings and reports, and learns whom to trust."""
