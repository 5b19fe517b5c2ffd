"""Transactions, locks and bulk statements, for SQLite and PostgreSQL."""
