"""Held-out splits and the measures taken on them."""
