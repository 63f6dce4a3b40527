from dataclasses import replace
from pathlib import Path

import pytest

from bench.api.trials import recognize
from bench.logs.trials import read_trials
from bench.picks.recogniser import Recogniser

STORED = Path(__file__).parent / "v1"


@pytest.mark.parametrize("model", ["recogniser.model", "recogniser_svm.model"])
def test_stored_recognisers_label_the_stored_trials(model):
    given = recognize(STORED / "trials.csv", STORED / model)
    assert [each.label for each in given] == [trial.label for trial in read_trials(STORED / "trials.csv")]
    assert len({each.label for each in given}) == 3


def test_a_stored_recogniser_of_version_2_also_knows_what_it_was_not_taught():
    recogniser, trials = (
        Recogniser.load(STORED.with_name("v2") / "recogniser.model"),
        read_trials(STORED / "trials.csv"),
    )
    assert [recogniser.recognize(trial).label for trial in trials] == [trial.label for trial in trials]
    assert recogniser.recognize(replace(trials[0], wrench=1000 * trials[0].wrench)).label == "unknown"
