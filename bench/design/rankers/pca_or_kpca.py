"""The flow chart of the global-performance paper."""

from dataclasses import replace

from bench.design.rankers import ENOUGH, RANKERS, Criteria, Fit
from bench.design.rankers.kpca_similarity import kpca_similarity
from bench.design.rankers.pca import pca
from bench.design.settings import RankingSettings


@RANKERS.register("pca-or-kpca")
def pca_or_kpca(criteria: Criteria, settings: RankingSettings) -> Fit:
    """pca if its first component carries 85% of the variance, and else kpca-similarity."""
    linear = pca(criteria, settings)
    if linear.contributions[0] >= ENOUGH:
        return linear
    kernel = kpca_similarity(criteria, settings)
    note = (
        f"The first linear component carries only {linear.contributions[0]:.0%}, so kpca-similarity was used."
    )
    return replace(kernel, notes=(note, *kernel.notes))
