"""The names of an experience's parts. Tables, files, the REST API and the model's fields all use them."""

OFFER_FIELDS = ("adviser", "advisee", "goal", "plan")
STAGES = ("committed", "executed", "outcome")
