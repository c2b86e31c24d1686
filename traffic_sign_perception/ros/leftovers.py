"""A record of what a node holds in shared memory, for the next node to start if this one dies.

Fast DDS names its ports and segments after no process, and locks each through a file whose name
ends in `_el`. A record lists these files, and is itself locked for as long as its process lives.
"""

import fcntl
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_SHARED_MEMORY = Path("/dev/shm")
_PREFIX = "fast(?:rtps|dds)_"  # before and since Fast DDS 3
_PORT = re.compile(rf"{_PREFIX}port(\d+)")
_SEGMENT = re.compile(rf"{_PREFIX}[0-9a-f]{{16}}")
_RECORD = "traffic_sign_perception_"
_NOTICED = "\nnoticed"
_LEASE_S = 30.0  # Fast DDS writes to a silent peer for 20 s


@contextmanager
def recorded() -> Iterator[None]:
    """Record what this process holds now. The record stays if the block ends without freeing it."""
    with ExitStack() as stack:
        with suppress(OSError):  # without shared memory, nothing can be left in it
            record = stack.enter_context(
                tempfile.NamedTemporaryFile("w", prefix=_RECORD, dir=_SHARED_MEMORY, delete=False)
            )
            stack.callback(_remove_if_freed, Path(record.name))
            fcntl.flock(record, fcntl.LOCK_EX)
            record.write("\n".join(_locks()))
            record.flush()
        yield


def _remove_if_freed(record: Path) -> None:
    if not any(_locks()):
        record.unlink(missing_ok=True)


def _locks() -> Iterator[str]:
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # closed since it was listed
            path = descriptor.readlink()
            if path.parent == _SHARED_MEMORY and path.name.endswith("_el"):
                yield path.name


def clear_up() -> set[int]:
    """Free the segments of dead nodes, and give the ports to which peers may still write.

    Another program's ports have no record. They show only by their files, which the peers keep
    making and removing, and so living processes' ports may be among them.
    """
    names = []
    for path in _SHARED_MEMORY.glob("*"):
        with suppress(OSError, UnicodeError):  # locked by its process, another user's, or gone
            if path.name.startswith(_RECORD):
                names.append(_settle(path))
            elif _is_recent(path):
                names.append(path.name)
    return set(map(int, _PORT.findall("\n".join(names))))


def _settle(path: Path) -> str:
    """A dead node's record, for as long as it matters."""
    with path.open("r+") as record:
        fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
        text = record.read()
        if text and _NOTICED not in text:  # an empty one may be about to be locked
            record.write(_NOTICED)  # the time of death is not known, so count from now
            for segment in _SEGMENT.findall(text):
                for name in (segment, f"{segment}_el"):
                    (_SHARED_MEMORY / name).unlink(missing_ok=True)
        elif not _is_recent(path):
            path.unlink()
            return ""
    return text


def _is_recent(path: Path) -> bool:
    return time.time() - path.stat().st_mtime < _LEASE_S
