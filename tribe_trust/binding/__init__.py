"""The host's own models as a source of opinions. Importing this loads no model."""

from tribe_trust.binding.declaration import Binding, activate, bind, binding_for, bindings
from tribe_trust.binding.objects import HostObject, host_objects
from tribe_trust.binding.reporting import status

__all__ = ["Binding", "HostObject", "activate", "bind", "binding_for", "bindings", "host_objects", "status"]
