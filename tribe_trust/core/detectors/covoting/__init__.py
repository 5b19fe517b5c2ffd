"""Who picks together."""
