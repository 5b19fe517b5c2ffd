"""The pages and the emails that members read."""
