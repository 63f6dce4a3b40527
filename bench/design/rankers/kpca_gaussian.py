"""Kernel PCA with the gaussian kernel."""

from bench.design.kernel_pca import KernelMethod
from bench.design.rankers import RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings
from bench.learn.kernels import gaussian

# At the upper width the kernel is already as good as linear.
GAUSSIAN = KernelMethod(gaussian, "width", (0.3, 30), "positive", scaling="z-score", definite=True)


@RANKERS.register("kpca-gaussian")
def kpca_gaussian(criteria: Criteria, settings: RankingSettings) -> Fit:
    """The first component of the kernel exp(−‖x − y‖² / 2·width²)."""
    return GAUSSIAN.fit(criteria, settings)
