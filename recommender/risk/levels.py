"""The scores, out of 100, at which the risk levels begin."""

MEDIUM_FROM = 35.0
HIGH_FROM = 70.0
# An app of unknown risk counts as riskier than any `low` one, and safer than any `medium` one.
UNKNOWN_RISK = MEDIUM_FROM - 0.01
