"""Random streams that depend on nothing but their name."""

from hashlib import sha256

import numpy as np


def stream(seed: int, episode: int, name: str) -> np.random.Generator:
    """The generator of one component, such as ``"noise/position/elbow"``, in one episode.

    It is the same whichever worker asks, and whatever other components exist.
    """
    digest = sha256(f"{seed}/{episode}/{name}".encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
