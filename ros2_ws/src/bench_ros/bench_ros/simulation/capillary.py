"""``kind: capillary_recovery`` at the simulator: the cell does what ``bench/recovery`` says."""

from diagnostic_msgs.msg import DiagnosticArray
from std_srvs.srv import Trigger

from bench.experiments.capillary_recovery import CapillaryRecovery
from bench.picks.supervisor import Decision
from bench.sim.capillary.conditions import RATE
from bench_ros import topics
from bench_ros.episode_report import EpisodeReport
from bench_ros.messages import records
from bench_ros.simulation.streams import SimulatedStreams
from bench_ros.transport import Inbox


class CapillaryPlayer:
    """Picks the plates of one experiment. The cell has no window."""

    def __init__(self, experiment: CapillaryRecovery, streams: SimulatedStreams) -> None:
        self.episodes = experiment.plates
        self._experiment, self._streams, self._node = experiment, streams, streams.node
        self._recovery = Inbox(self._node, DiagnosticArray, topics.RECOVERY)
        self._reset = self._node.create_client(Trigger, topics.RESET)
        streams.connect(streams.audience)
        self._node.wait_for("the diagnosis node", lambda: self._recovery.publishers or not streams.followers)
        self._earlier_picks = streams.followers.picks

    def play(self, index: int) -> EpisodeReport:
        streams = self._streams
        with self._experiment.open_cell(index) as cell:
            streams.describe(cell.robot)
            streams.begin(index, RATE, for_users=streams.audience > 0)
            while not cell.done:
                ticks = streams.next_block()
                streams.faults.serve(cell.inject, cell.clear_faults)
                streams.publish_events(cell.events)
                streams.publish(*cell.advance(ticks))
                if cell.waiting:
                    decision = self._decision()
                    cell.act(decision.action, decision.offset_x, decision.offset_y, decision.reason)
            return EpisodeReport(streams.origin, cell.run, real_time=streams.real_time)

    def close(self) -> None:
        self._recovery.close()
        self._node.destroy_client(self._reset)

    def _decision(self) -> Decision:
        """What the diagnosis node made of the pick that has just ended. No word is never "go on"."""
        self._streams.catch_up()
        decisions: list[Decision] = []

        def all_heard() -> bool:
            decisions.extend(each for message in self._recovery.take() for each in records(Decision, message))
            return self._recovery.received >= self._streams.followers.picks - self._earlier_picks

        self._node.wait_for("the decision", all_heard)
        if decisions:
            return decisions[-1]
        self._node.call(self._reset, Trigger.Request())
        return Decision("unknown", "stop")
