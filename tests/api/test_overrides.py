"""A library may rename its private methods in any release."""

import inspect
import pkgutil
from importlib import import_module

LIBRARIES = ("django.", "rest_framework.", "drf_spectacular.")


def our_classes():
    for app in map(import_module, ("tribe_trust", "consuasor_advice")):
        for found in pkgutil.walk_packages(app.__path__, f"{app.__name__}."):
            members = inspect.getmembers(import_module(found.name), inspect.isclass)
            yield from (each for _, each in members if each.__module__ == found.name)


def test_no_private_method_of_a_library_is_overridden():
    overridden = [
        f"{ours.__name__}.{name}"
        for ours in our_classes()
        for name, value in vars(ours).items()
        if name.startswith("_") and not name.endswith("_") and inspect.isfunction(value)
        if value.__module__ == ours.__module__
        if any(name in vars(base) for base in ours.__mro__ if base.__module__.startswith(LIBRARIES))
    ]
    assert overridden == []
