"""Analysing APKs in a child process, which must start quickly and so imports no Polars."""
