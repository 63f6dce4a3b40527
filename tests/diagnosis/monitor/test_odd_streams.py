"""However odd the stream, calibration gives a model or a refusal, and the monitor gives a verdict."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.core.samples import SIGNALS
from bench.diagnosis.calibration import calibrate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

damages = st.lists(
    st.tuples(
        st.sampled_from(SIGNALS),
        st.sampled_from([slice(None), slice(1), slice(1, 3)]),
        st.sampled_from([0, 0, 1, 90]),
        st.sampled_from([1, 4, 60, 10_000]),
        st.sampled_from([np.nan, np.inf, 0.0, 1.5, -300.0, 1e5, "hold", "absent"]),
    ),
    max_size=4,
)


def damaged(run, damages, every):
    for signal, columns, start, length, value in damages:
        if (values := getattr(run, signal)) is not None:
            values = values.copy()
            values[start : start + length, columns] = (
                values[start, columns] if isinstance(value, str) else value
            )
            run = run.with_signal(signal, None if value == "absent" else values)
    return run.take(slice(None, None, every), slice(None, None, every))


@settings(max_examples=60)
@given(damages, damages, st.sampled_from([1, 1, 4, 15]), st.booleans(), st.booleans())
def test_no_damage_crashes_calibration_or_the_monitor(
    scara, in_calibration, in_use, every, with_robot, short
):
    healthy = scara.runs[0].between(0, 1.2 * every if short else 20)
    try:
        model = calibrate([damaged(healthy, in_calibration, every)], scara.robot if with_robot else None)
    except InputError:
        model = scara.model
    run = damaged(scara.runs[1], in_use, every)
    whole, cut = model.monitor(trace=True), model.monitor()
    for monitor, blocks in ((whole, [run]), (cut, run.split(range(37, len(run), 37)))):
        for block in blocks:
            monitor.feed(block)
        monitor.finish()
    assert whole.findings == cut.findings and whole.sections()
    json.dumps([asdict(finding) for finding in whole.findings], allow_nan=False)
