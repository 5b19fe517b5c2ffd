"""Who backs whom, and who hounds whom."""
