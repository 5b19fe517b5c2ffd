"""Opinions as arrays, and the sums that are taken over them."""
