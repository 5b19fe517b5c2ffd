"""Compares what the demo's pages say with sums over its raw rows. `case_figures.py` runs it."""
