"""The ranking that can be defended: every column counts in its own favour."""

from bench.design.components import UNCORRELATED, correlation_components, equal_weights, fit_on_z_scores
from bench.design.rankers import RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings


@RANKERS.register("default")
def default(criteria: Criteria, settings: RankingSettings) -> Fit:
    """The first principal component if all its loadings are positive, and else equal weights.

    Every coefficient is positive either way, so no row can outscore one that dominates it.
    """
    components = correlation_components(criteria)
    first = components.scoring[:, 0]
    if (first > UNCORRELATED).all():
        return fit_on_z_scores(criteria, components, first, 1, ())
    note = "The first component would not reward every column, so the z-scores are summed instead."
    return fit_on_z_scores(criteria, components, equal_weights(len(first)), 0, (note,))
