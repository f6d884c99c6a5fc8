"""A category for each app that has none, from its text and from how people use it."""
