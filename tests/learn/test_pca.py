import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import KernelCenterer

from bench.learn.pca import centre_kernel, decompose, principal_components

VALUES = np.random.default_rng(0).normal(size=(400, 4)) * [3, 2, 1, 0.1] + 5


def test_components_agree_with_scikit_learn():
    ours, theirs = principal_components(VALUES), PCA().fit(VALUES)
    np.testing.assert_allclose(ours.eigenvalues, theirs.explained_variance_)
    np.testing.assert_allclose(np.abs(theirs.components_ @ ours.vectors), np.eye(4), atol=1e-10)
    assert ours.count_for(0.85) == PCA(0.85).fit(VALUES).n_components_
    assert ours.count_for(1) == 4


def test_a_linear_kernel_has_the_same_spectrum_and_no_components_of_rounding():
    centred = centre_kernel(VALUES @ VALUES.T)
    np.testing.assert_allclose(centred, KernelCenterer().fit_transform(VALUES @ VALUES.T), atol=1e-10)
    expected = 399 * principal_components(VALUES).eigenvalues
    np.testing.assert_allclose(decompose(centred).eigenvalues, expected)
    np.testing.assert_allclose(decompose(centred, leading=2).eigenvalues, expected[:2])
