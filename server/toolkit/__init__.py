"""Requests for rules from a table, each answered by a process that can be stopped."""
