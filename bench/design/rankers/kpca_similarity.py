"""Kernel PCA with the similarity kernel."""

from bench.design.kernel_pca import KernelMethod
from bench.design.rankers import RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings
from bench.learn.kernels import similarity

# On z-scores the kernel has poles, and often puts a row above one that beats it in every column.
SIMILARITY = KernelMethod(similarity, "width", (1, 100), "positive", scaling="1-2", definite=False)


@RANKERS.register("kpca-similarity")
def kpca_similarity(criteria: Criteria, settings: RankingSettings) -> Fit:
    """The first component of the kernel x·y / (x·y + ‖x − y‖₁/width)."""
    return SIMILARITY.fit(criteria, settings)
