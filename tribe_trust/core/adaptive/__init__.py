"""The default method: a model for each kind of topic, and the stages that they share."""
