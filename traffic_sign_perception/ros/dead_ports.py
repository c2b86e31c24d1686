"""Keeps a restarted node off the Fast DDS shared-memory port of the process that died.

A new process takes the lowest free port, which is its predecessor's. Its peers then write to the
old memory until their watchdogs notice, and repair the loss only at their next heartbeat: several
seconds without results. Worse, it receives part of an image meant for the dead process. When the
writer then disowns that image, a reliable reader of Fast DDS 2.14 drops it from only one of its two
lists, and loops for ever on the other. On another port, neither happens.

A process's port for data is the one above its UDP port for discovery, so that is the one to hold.
Locking the dead port itself would not do: Fast DDS can then wait 2 s for its own mutex.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from . import leftovers

_PORTS = 100  # that Fast DDS tries
_LOCALHOST_PORTS = 32  # on which ROS looks for peers if it must not multicast


def _discovery_ports(domain_id: int) -> range:
    """As RTPS numbers them."""
    local = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() == "LOCALHOST"
    first = 7400 + 250 * domain_id + 10
    return range(first, first + 2 * (_LOCALHOST_PORTS if local else _PORTS), 2)


@contextmanager
def avoiding_dead_ports(domain_id: int) -> Iterator[None]:
    """Make dead processes' ports look taken while this one chooses its own, if another is free."""
    ports, dead = _discovery_ports(domain_id), {port - 1 for port in leftovers.clear_up()}
    with ExitStack() as probes:
        any_free = any(_hold(port, probes) for port in ports if port not in dead)
    with ExitStack() as held:
        for port in dead.intersection(ports) if any_free else ():
            _hold(port, held)
        yield


def _hold(port: int, held: ExitStack) -> bool:
    """Bind the port, unless DDS has it. Nodes that start together can all hold it."""
    with suppress(OSError):
        holder = held.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        holder.bind(("127.0.0.1", port))
        return True
    return False
