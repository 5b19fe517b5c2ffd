"""The trust REST API, on the base view of `tribe_trust.common.api`."""
