"""Admin pages that act through services."""
