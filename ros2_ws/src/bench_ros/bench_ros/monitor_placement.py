"""Which node runs the monitor, and so publishes ``bench/findings``."""

from bench.core.errors import InputError
from bench.experiments.motion import Motion
from bench.experiments.motion.settings import MonitorChoice
from bench_ros import topics
from bench_ros.node import BenchNode


def runs_in_diagnosis_node(experiment: Motion) -> bool:
    """The built-in monitor does, as it would beside a real arm, unless the loop itself needs its answers.

    A monitor that stops the arm, keeps a period, feeds the user's metrics or is the user's own class runs
    inside the simulator, exactly as under ``bench run``.
    """
    monitor = experiment.monitor
    return (
        isinstance(monitor, MonitorChoice)
        and monitor.period is None
        and experiment.on_finding == "continue"
        and experiment.user_metrics is None
    )


def refuse_other_detectors(node: BenchNode) -> None:
    """A user's detector must not seem to be scored when it is the bench's own monitor that is."""
    names = {each.node_name for each in node.get_publishers_info_by_topic(topics.FINDINGS)}
    # A publisher may be discovered before its node is, and then has a placeholder for a name.
    if others := sorted(name for name in names - set(topics.OWN_NODES) if not name.startswith("_NODE")):
        raise InputError(
            f"the node {others[0]!r} publishes findings, which would not be scored: to test it in place of "
            "the built-in monitor, put `monitor: {ros: findings}` in a scenario",
            node.resolve(topics.FINDINGS),
        )
