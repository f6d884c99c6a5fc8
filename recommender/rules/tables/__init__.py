"""Learning rules from any table."""
