"""Reasoning with one person's rules."""
