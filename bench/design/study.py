"""The indices of many designs of one arm."""

from collections.abc import Sequence

import numpy as np

from bench.design.dimensions import Template
from bench.design.indices import estimate
from bench.design.mobility import Mobility, mobility_of
from bench.design.settings import Sampling
from bench.robots.chain import chain_of

Designs = Sequence[Sequence[float]]
"""The values of every dimension, for each design."""

BATCH_POSES = 2**24
"""About two seconds' work: any less is not worth starting a worker for."""
SEARCH_POSES = {"reach": 2**18, "workspace_volume": 2**21}
"""What these measures cost, in poses."""
PROBED_DESIGNS = 12
ROUNDING = 1e-6
"""Poses near a singularity lose half their digits, so a mean is good to about this share."""


def widest_mobility(template: Template, designs: Designs) -> Mobility:
    """The axes that the designs span. One that has lost an axis, to a link of length 0 say, then scores 0."""
    picks = np.random.default_rng(0).permutation(len(designs))[:PROBED_DESIGNS]
    probed = [mobility_of(template.arm(designs[pick])) for pick in picks]
    return max(probed, key=lambda mobility: sum(mobility.ranks) + len(mobility.basis))


def batches(designs: Designs, names: Sequence[str], sampling: Sampling) -> list[Designs]:
    """The designs, cut into tasks."""
    size = max(1, BATCH_POSES // (sampling.samples + sum(SEARCH_POSES.get(name, 0) for name in names)))
    return [designs[start : start + size] for start in range(0, len(designs), size)]


def estimate_designs(
    template: Template,
    mobility: Mobility,
    names: Sequence[str],
    sampling: Sampling,
    seed: int,
    designs: Designs,
) -> np.ndarray:
    """Independent estimates of the named indices, shape (REPLICATES, designs, names)."""
    chains = [chain_of(template.arm(design)) for design in designs]
    return estimate(chains, (template.robot.lower, template.robot.upper), mobility, names, sampling, seed)


def settle_constants(replicates: np.ndarray) -> np.ndarray:
    """Level each index that the dimensions do not affect: standardising would blow up its rounding."""
    means = replicates.mean(axis=0)
    constant = np.ptp(means, axis=0) <= ROUNDING * np.abs(means).max(axis=0)
    return np.where(constant, replicates[:, :1], replicates)
