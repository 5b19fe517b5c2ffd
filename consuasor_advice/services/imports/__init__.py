"""Recorded imports of experiences. `tribe_trust.common.imports` has what both apps share."""
