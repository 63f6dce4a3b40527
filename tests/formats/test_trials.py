from pathlib import Path

import pytest

from bench.api.trials import recognize
from bench.logs.trials import read_trials

STORED = Path(__file__).parent / "v1"


@pytest.mark.parametrize("model", ["recogniser.model", "recogniser_svm.model"])
def test_stored_recognisers_label_the_stored_trials(model):
    given = recognize(STORED / "trials.csv", STORED / model)
    assert [each.label for each in given] == [trial.label for trial in read_trials(STORED / "trials.csv")]
    assert len({each.label for each in given}) == 3
