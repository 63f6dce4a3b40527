"""``kind: motion``: an arm follows a trajectory, faults strike, and a monitor is scored."""

from bench.experiments.motion.experiment import Motion
from bench.experiments.motion.recorded import Recorded
from bench.experiments.motion.settings import MotionSetup

__all__ = ["Motion", "MotionSetup", "Recorded"]
