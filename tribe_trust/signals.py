"""Signals for host sites."""

from django.dispatch import Signal

# After commit, with `topic` (its name), `proposition` (its key), `old` and `new`: an answer, a score or None.
answer_changed = Signal()
# After commit, with `topic`, `source`, `old` (None at first) and `new`, when trust has moved by 0.01 or more.
trust_changed = Signal()
# With `key`. A receiver returns a dict of what it holds about that person; a long list may be an iterator.
exporting_person = Signal()
# With `key`, inside the transaction that erases that person.
erasing_person = Signal()
