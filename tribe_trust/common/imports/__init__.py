"""Recorded imports, which can be checked, replaced and undone. `layers` explains the model."""
