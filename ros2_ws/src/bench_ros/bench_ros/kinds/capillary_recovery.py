"""``kind: capillary_recovery`` over ROS: the cell does what ``bench/recovery`` says."""

import numpy as np

from bench.core.jsontext import dumps
from bench.core.outcome import Outcome
from bench.core.picks import Trial
from bench.core.progress import track
from bench.experiments.base import Context
from bench.experiments.capillary_recovery import STROKE, CapillaryRecovery
from bench.sim.capillary.cell import Attempt, PlateRun
from bench.sim.capillary.conditions import RATE
from bench_ros.broadcast import Broadcast
from bench_ros.conductor import Conductor, Heard


class Player:
    """Picks the plates of one experiment. The cell has no window."""

    def __init__(self, experiment: CapillaryRecovery, broadcast: Broadcast, gui: bool) -> None:
        self.episodes = experiment.plates
        self._experiment, self._broadcast = experiment, broadcast

    def play(self, index: int) -> PlateRun:
        """Stream a plate, and return its truth."""
        broadcast = self._broadcast
        with self._experiment.cell(index) as cell:
            broadcast.begin(cell.robot)
            while not cell.done:
                broadcast.faults.serve(cell.inject, cell.clear_faults)
                broadcast.publish_events(cell.events)
                broadcast.publish(*cell.advance(broadcast.block_rows(RATE)))
                if cell.waiting:
                    decision = broadcast.decision()
                    cell.act(decision.action, decision.offset_x, decision.offset_y)
            return cell.run


def conduct(experiment: CapillaryRecovery, context: Context, conductor: Conductor) -> Outcome:
    """What `CapillaryRecovery.run` does, with the decisions that the diagnosis node publishes."""
    recogniser = experiment.recogniser(context)
    with experiment.cell(0) as cell:
        robot = cell.robot
    conductor.prepare(
        robot, True, {"recogniser": recogniser}, stroke=dumps(STROKE), recovery=dumps(experiment.recovery)
    )
    numbers = track(range(experiment.plates), "Plates", experiment.plates)
    return experiment.outcome([_run(conductor.episode(number)) for number in numbers], recogniser, context)


def _run(heard: Heard) -> PlateRun:
    """The `PlateRun` that `Player.play` returned."""
    truth = heard.truth
    examples = {
        label: Trial(**trial | {name: np.array(trial[name], dtype=float) for name in ("time", "wrench")})
        for label, trial in truth["examples"].items()
    }
    attempts = [Attempt(**attempt) for attempt in truth["attempts"]]
    return PlateRun(**truth | {"attempts": attempts, "examples": examples})
