"""One exception for each way in which libfrisket can fail."""


class Error(Exception):
    """The base of them all. By itself, a lack of memory or descriptors."""

    code: int = 0
    """The daemon's JSON-RPC code, if it was the daemon that refused."""

    path: str = ""
    """The JSON Pointer at fault, if there is one."""


class Timeout(Error, TimeoutError):
    """The daemon is there, and had nothing in time."""


class NoDaemon(Error, ConnectionError):
    """The daemon is not running, may not be reached, or has gone."""


class NotFound(Error, LookupError):
    """There is no such pipeline, camera or step."""


class Refused(Error):
    """The request was refused, and changed nothing."""


class Broken(Error):
    """The frame was overwritten while it was held. Discard what was made from it."""


class Full(Error):
    """No buffer is free, and the camera drops frames."""


class Closed(Error):
    """The daemon stopped, or the writer's camera or step changed. Open the writer again."""
