"""Recognition beside a plain SciPy and scikit-learn pipeline, and the speed of the simulated cell."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import signal, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from bench.core.picks import Trial
from bench.experiments.base import Context
from bench.experiments.capillary.picks import learn, training_picks
from bench.experiments.capillary_recovery import CapillaryRecovery
from bench.logs.trials import write_trials
from bench.picks.recogniser import Recogniser
from bench.picks.settings import Training
from benchmarks.harness import Row, time_call, time_command

BASELINE = "SciPy filter and features, scikit-learn LDA and SVC"


def plain_pipeline(training: Sequence[Trial]) -> Callable[[Trial], str]:
    """The paper's method as a competent user of these libraries would write it."""
    sections = signal.butter(8, 100, fs=1000, output="sos")

    def features(trial: Trial) -> np.ndarray:
        x = signal.sosfilt(sections, trial.wrench[:, 2:4], axis=0)
        extreme = x[np.abs(x).argmax(axis=0), (0, 1)]
        return np.concatenate(
            [extreme, np.ptp(x, axis=0), x.mean(0), x.std(0), np.abs(x).sum(0), stats.kurtosis(x)]
        )

    model = make_pipeline(LinearDiscriminantAnalysis(n_components=2), SVC(kernel="linear"))
    model.fit([features(trial) for trial in training], [trial.label for trial in training])
    return lambda trial: model.predict(features(trial)[None])[0]


def rows() -> Iterator[Row]:
    experiment = CapillaryRecovery(kind="capillary_recovery", seed=8, training=250)
    picks = training_picks(experiment, Context())
    training, unseen = picks[:200], picks[200:]
    recogniser = learn(training, experiment.seed)

    def time_each(decide: Callable[[Trial], object]):
        return time_call(lambda: [decide(pick) for pick in unseen], repeats=5).per(len(unseen))

    plain, window = time_each(plain_pipeline(training)), "1 s at 1 kHz"
    ours = time_each(experiment.supervisor(recogniser).decide)
    yield Row("Pick: window to decision", "Python", window, ours, BASELINE, plain, "2×")
    papers = time_each(Recogniser.fit(training, Training(method="svm")).recognize)
    yield Row("Pick: the paper's method", "Python", window, papers, BASELINE, plain)

    plate = time_call(lambda: experiment.pick_plate(recogniser, 0), repeats=1)
    yield Row("Capillary cell", "Python", "96 tubes, with retries", plate, goal="under 60 s")

    with TemporaryDirectory() as folder:
        trials, model = Path(folder, "trials.csv"), Path(folder, "picks.model")
        for count in (20, 200):
            write_trials(trials, picks[:count])
            size = f"{count} trials of 1,000 rows"
            yield Row(
                "Train, cross-validated",
                "command",
                size,
                time_command("train", trials, "--model", model, repeats=1),
            )
            yield Row("Recognize", "command", size, time_command("recognize", trials, "--model", model))
