"""People's rules in the graph: what they are learned from, and how they are kept."""
