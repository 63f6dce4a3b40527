"""A ROS domain that no other run on this computer is using."""

import socket
from contextlib import suppress

# Above 101, DDS ports fall among Linux's ephemeral ones. People pick low numbers, so start from the top.
CANDIDATES = range(101, 0, -1)


def reserve_domain() -> tuple[int, socket.socket]:
    """A domain's number, and the socket that reserves it until it is closed or the process ends."""
    reservation = socket.socket(socket.AF_UNIX)
    for domain in CANDIDATES:
        with suppress(OSError):
            reservation.bind(f"\0bench_ros domain {domain}")
            return domain, reservation
    raise RuntimeError("every ROS domain is taken by another run")
