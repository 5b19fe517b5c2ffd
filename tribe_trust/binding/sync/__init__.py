"""Compares the host's rows with a topic's opinions, and stores the difference."""
