"""The model for ratings on a scale."""
