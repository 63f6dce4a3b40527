import numpy as np
import pytest

from bench import InputError, Samples, write_log


def test_a_csv_never_drops_a_signal_that_starts_late(tmp_path):
    blocks = [Samples(np.array([float(second)]), ("a",), np.ones((1, 1))) for second in range(5)]
    blocks[-1] = blocks[-1].with_signal("wrench", np.ones((1, 6)))
    with pytest.raises(InputError, match="the wrench starts after"):
        write_log(tmp_path / "log.csv", blocks)
    assert list(tmp_path.iterdir()) == []
