"""A sensor's values go missing. The detector of the same name finds it."""

from bench.diagnosis.cause import CAUSES, Cause


@CAUSES.register("dropout")
class Dropout(Cause):
    """reading = NaN"""

    kind = "dropout"
    unit = "s"
    advice = "Check the sensor's cable and power, and its driver's log."
