class RuleError(ValueError):
    """Rules cannot be had from this input. The message tells the user what to change."""


class ParameterError(RuleError):
    """One parameter is at fault, which each interface has its own name for."""

    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(parameter, message)
        self.parameter, self.message = parameter, message

    def __str__(self) -> str:
        return self.message
