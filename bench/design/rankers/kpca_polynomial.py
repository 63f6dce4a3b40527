"""Kernel PCA with the polynomial kernel."""

from bench.design.kernel_pca import KernelMethod
from bench.design.rankers import RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings
from bench.learn.kernels import polynomial

# On z-scores, a high degree lets one row carry the whole component.
POLYNOMIAL = KernelMethod(polynomial, "degree", (1, 30), "whole", scaling="0-1", definite=True)


@RANKERS.register("kpca-polynomial")
def kpca_polynomial(criteria: Criteria, settings: RankingSettings) -> Fit:
    """The first component of the kernel (x·y + 1)^degree."""
    return POLYNOMIAL.fit(criteria, settings)
