"""The default method: one pipeline, and how each kind of topic adds its opinions up."""
