"""Puts results, reputations and tiers on the host's objects and querysets."""
