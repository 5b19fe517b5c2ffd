"""The chance that an account is fake, learned from moderators' decisions."""
