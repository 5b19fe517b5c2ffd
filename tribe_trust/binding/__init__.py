"""The host's own models as a source of opinions."""

from tribe_trust.binding import checks  # noqa: F401
from tribe_trust.binding.binder import Binding, activate, bind, binding_for, bindings, fixed_settings
from tribe_trust.binding.declarations.host_objects import HostObject, host_objects
from tribe_trust.binding.scores.reputations import with_reputation, with_risk, with_tier
from tribe_trust.binding.sync.faults import status

__all__ = [
    "Binding",
    "HostObject",
    "activate",
    "bind",
    "binding_for",
    "bindings",
    "fixed_settings",
    "host_objects",
    "status",
    "with_reputation",
    "with_risk",
    "with_tier",
]
