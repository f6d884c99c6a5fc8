"""How a call can fail."""


class VouchError(Exception):
    """Any failure but a bad argument, which is a `ValueError`."""


class Problem(VouchError):
    """The server, or a proxy before it, answered with an error."""

    def __init__(
        self, status: int, detail: str, request_id: str | None, retry_after: float | None
    ) -> None:
        super().__init__(status, detail, request_id, retry_after)
        self.status = status
        self.detail = detail
        self.request_id = request_id
        self.retry_after = retry_after

    def __str__(self) -> str:
        request = f" (request {self.request_id})" if self.request_id else ""
        return f"{self.status}: {self.detail}{request}"


class Unreachable(VouchError):
    """No answer came. The server may still have done what was asked."""


class JobFailed(VouchError):
    """A job that was waited for ended in failure."""
