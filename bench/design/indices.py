"""Global indices: local ones averaged over the joint limits, on the same poses for every design."""

from collections.abc import Sequence

import numpy as np

from bench.core.progress import progress
from bench.design.isotropy import local_indices
from bench.design.mobility import Mobility
from bench.design.sampling import REPLICATES, replicate_blocks, replicate_size
from bench.design.settings import INDICES, Sampling
from bench.design.workspace import reach, workspace_volume
from bench.robots.chain import Chain

Limits = tuple[np.ndarray, np.ndarray]
"""The lower and the upper joint limits, each (J,)."""

_AVERAGED = (*INDICES, "manipulability")
_SEARCHED = {"reach": reach, "workspace_volume": workspace_volume}


def estimate(
    chains: Sequence[Chain],
    limits: Limits,
    mobility: Mobility,
    names: Sequence[str],
    sampling: Sampling,
    seed: int,
) -> np.ndarray:
    """Independent estimates of the named indices and measures, shape (REPLICATES, chains, names)."""
    means = _averages(chains, limits, mobility, sampling, seed)
    columns = [
        means[..., _AVERAGED.index(name)]
        if name in _AVERAGED
        else np.column_stack([_SEARCHED[name](chain, *limits, mobility, seed) for chain in chains])
        for name in names
    ]
    return np.stack(columns, axis=-1)


def _averages(
    chains: Sequence[Chain], limits: Limits, mobility: Mobility, sampling: Sampling, seed: int
) -> np.ndarray:
    by_workspace, count = sampling.measure == "workspace", replicate_size(sampling.samples)
    sums = np.zeros((REPLICATES, len(chains), len(_AVERAGED)))
    with progress("poses", REPLICATES * count) as advance:
        for replicate, q in replicate_blocks(*limits, sampling.samples, seed):
            for design, chain in enumerate(chains):
                local = local_indices(chain, mobility, q, sampling.norm == "frobenius")
                if by_workspace:
                    local[:-1] *= local[-1]
                sums[replicate, design] += local.sum(axis=1)
            advance(len(q))
    sums[..., :-1] /= np.maximum(sums[..., -1:], np.finfo(float).tiny) if by_workspace else count
    sums[..., -1] /= count
    return sums
