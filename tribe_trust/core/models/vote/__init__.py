"""The model for up and down votes, and for likes."""
