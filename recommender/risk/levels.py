"""The scores, out of 100, at which the risk levels begin."""

MEDIUM_FROM = 35.0
HIGH_FROM = 70.0
