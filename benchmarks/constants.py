"""Changes one of the core's constants for a while. A name is its module's and its own, as `camps.LOYALTY`."""

import sys
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np


def _modules() -> list:
    return [module for name, module in sys.modules.items() if name.startswith("tribe_trust.core.")]


def value_of(name: str):
    module, _, constant = name.rpartition(".")
    (found,) = (each for each in _modules() if each.__name__.endswith(f".{module}"))
    return getattr(found, constant)


def scaled(name: str, factor: float):
    """A name that ends with % is a share, which is scaled as odds."""
    value = np.asarray(value_of(name.rstrip("%")))
    changed = value * factor / (1 + value * (factor - 1) * name.endswith("%"))
    return changed.astype(value.dtype) if changed.ndim else changed.astype(value.dtype).item()


def shown(name: str) -> tuple[str, str]:
    values = np.atleast_1d(value_of(name := name.rstrip("%")))
    return f"`{name}`", ", ".join(f"{each:.3g}" for each in values)


def changed(name: str, value: object) -> ExitStack:
    """In every module that has imported it."""
    stack, old = ExitStack(), value_of(name := name.rstrip("%"))
    constant = name.rpartition(".")[2]
    for module in _modules():
        if getattr(module, constant, None) is old:
            stack.enter_context(patch.object(module, constant, value))
    return stack
