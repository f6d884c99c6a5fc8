"""Learning one person's habits as rules."""
