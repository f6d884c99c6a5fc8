class RuleError(ValueError):
    """Rules cannot be had from this input. The message tells the user what to change."""
