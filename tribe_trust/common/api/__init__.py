"""The REST layer's base view, fields, errors and schema."""
