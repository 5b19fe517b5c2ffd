"""What a site says to `bind`, and what that means for its models."""
