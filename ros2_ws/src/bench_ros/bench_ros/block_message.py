"""A whole block of the simulation in one message, for the evaluation node.

That node only plots and records. As a subscriber to each sample, it would be woken at every tick, which
costs a controller in lock step a tenth of its rate.
"""

from typing import NamedTuple

import numpy as np
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from bench.core.samples import Array, Samples
from bench_ros.messages import doubles


class SimulatedBlock(NamedTuple):
    """What the sensors reported and the truth, on the episode's clock, and the ROS stamp of the last row."""

    measured: Samples
    true: Samples
    stamp: float


def block_message(block: SimulatedBlock) -> Float64MultiArray:
    """The arrays end to end. Each has a dimension, with its rows as ``size`` and columns as ``stride``."""
    message, parts = Float64MultiArray(), [np.array([block.stamp])]
    for side, samples in (("measured", block.measured), ("true", block.true)):
        for name, values in (("time", samples.time[:, None]), *samples.signals.items()):
            rows, columns = values.shape
            message.layout.dim.append(MultiArrayDimension(label=f"{side} {name}", size=rows, stride=columns))
            parts.append(values.ravel())
    message.data = doubles(np.concatenate(parts))
    return message


def read_block(message: Float64MultiArray, joints: tuple[str, ...]) -> SimulatedBlock:
    """The block from which `block_message` made the message."""
    data, start = np.array(message.data), 1
    sides: dict[str, dict[str, Array]] = {"measured": {}, "true": {}}
    for each in message.layout.dim:
        side, name = each.label.split()
        end = start + each.size * each.stride
        sides[side][name], start = data[start:end].reshape(each.size, each.stride), end
    measured, true = (Samples(arrays.pop("time")[:, 0], joints, **arrays) for arrays in sides.values())
    return SimulatedBlock(measured, true, data.item(0))
