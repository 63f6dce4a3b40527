"""A ROS domain that nothing else on this computer is using."""

import os
import socket
from contextlib import suppress
from pathlib import Path

# Above 101, DDS ports fall among Linux's ephemeral ones. People pick low numbers, so start from the top.
CANDIDATES = range(101, 0, -1)
FIRST_PORT, PORTS_PER_DOMAIN = 7400, 250
"""Domain d uses the UDP ports from 7400 + 250·d on (DDSI-RTPS, "Default port numbers")."""

WIDER_DISCOVERY = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
    "ZENOH_SESSION_CONFIG_URI",
    "ZENOH_CONFIG_OVERRIDE",
)
"""Environment variables that can name peers on other computers, whatever the discovery range is."""


def reserve(name: str) -> socket.socket | None:
    """Hold a name on this computer until the socket is closed or the process ends. None if it is taken."""
    reservation = socket.socket(socket.AF_UNIX)
    with suppress(OSError):
        reservation.bind(f"\0bench_ros {name}")
        return reservation
    reservation.close()
    return None


def reserve_domain() -> tuple[int, socket.socket]:
    """A domain's number and its reservation. It is never that of ``ROS_DOMAIN_ID``, where a robot may be."""
    busy = {(port - FIRST_PORT) // PORTS_PER_DOMAIN for port in _udp_ports()}
    with suppress(ValueError):
        busy.add(int(os.environ.get("ROS_DOMAIN_ID", "")))
    for domain in CANDIDATES:
        if domain not in busy and (reservation := reserve(f"domain {domain}")):
            return domain, reservation
    raise RuntimeError("every ROS domain is in use")


def _udp_ports() -> list[int]:
    """The ports that are open on this computer, from the kernel's table."""
    rows = [
        line.split() for table in Path("/proc/net").glob("udp*") for line in table.read_text().splitlines()
    ]
    return [int(row[1].rpartition(":")[2], 16) for row in rows if ":" in row[1]]
