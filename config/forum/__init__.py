"""A small forum: an ordinary Django app whose votes and reports are bound in `models.py`."""
