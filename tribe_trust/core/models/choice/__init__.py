"""The model for a topic where one answer is right."""
