"""The public functions, which check their arguments once, and the objects that they return."""
