"""Frames from a Frisket camera daemon as NumPy arrays, with no copy.

with frisket.connect() as daemon:
    for frame in daemon.frames("visitors"):
        detect(frame.array)
"""

from frisket._daemon import Daemon, Event, Events, connect
from frisket._errors import Broken, Closed, Error, Full, NoDaemon, NotFound, Refused, Timeout
from frisket._library import version as _version
from frisket._reader import Frame, Reader
from frisket._writer import Buffer, Feed, MaskWriter

__version__ = _version()

__all__ = [
    "Broken",
    "Buffer",
    "Closed",
    "Daemon",
    "Error",
    "Event",
    "Events",
    "Feed",
    "Frame",
    "Full",
    "MaskWriter",
    "NoDaemon",
    "NotFound",
    "Reader",
    "Refused",
    "Timeout",
    "connect",
]

# Tracebacks and help() then use the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
