"""Kernel PCA with the sigmoid kernel."""

from bench.design.kernel_pca import KernelMethod
from bench.design.rankers import RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings
from bench.learn.kernels import sigmoid

# Beyond these offsets tanh is flat for most pairs of rows.
SIGMOID = KernelMethod(sigmoid, "offset", (-3, 3), "any", scaling="z-score", definite=False)


@RANKERS.register("kpca-sigmoid")
def kpca_sigmoid(criteria: Criteria, settings: RankingSettings) -> Fit:
    """The first component of the kernel tanh(x·y + offset)."""
    return SIGMOID.fit(criteria, settings)
