"""The TRIBE paper's method and simulation, as published."""
