"""What the ROS graph says about a user's node."""

from contextlib import suppress

from rclpy.node import NodeNameNonExistentError

from bench_ros.node import BenchNode

NodeName = tuple[str, str]
"""A node's name and namespace."""

HOUSEKEEPING = ("/rosout", "/parameter_events")
"""Topics that a node is on without a line of its author's."""


def full_name(name: NodeName) -> str:
    return f"{name[1].rstrip('/')}/{name[0]}"


def heard_topics(node: BenchNode, name: NodeName) -> list[str]:
    """The topics that a node subscribes to, and that have a publisher."""
    with suppress(NodeNameNonExistentError):
        found = node.get_subscriber_names_and_types_by_node(*name)
        return [topic for topic, _ in found if topic not in HOUSEKEEPING and node.count_publishers(topic)]
    return []


def told_topics(node: BenchNode, name: NodeName) -> list[str]:
    """The topics that a node publishes, and that have a subscriber."""
    with suppress(NodeNameNonExistentError):
        found = node.get_publisher_names_and_types_by_node(*name)
        return [topic for topic, _ in found if topic not in HOUSEKEEPING and node.count_subscribers(topic)]
    return []


def linked_services(node: BenchNode, name: NodeName) -> list[str]:
    """The services that a node calls or offers, and that have somebody at their other end."""
    with suppress(NodeNameNonExistentError):
        called, offered = node.get_client_names_and_types_by_node(*name), offered_services(node, name)
        return [service for service, _ in called if node.count_services(service)] + [
            service for service in offered if node.count_clients(service) and service != ping_service(name)
        ]
    return []


def offered_services(node: BenchNode, name: NodeName) -> list[str]:
    with suppress(NodeNameNonExistentError):
        return [service for service, _ in node.get_service_names_and_types_by_node(*name)]
    return []


def ping_service(name: NodeName) -> str:
    """A service that every ordinary node answers whenever its executor turns, and that changes nothing."""
    return f"{full_name(name)}/get_parameter_types"
