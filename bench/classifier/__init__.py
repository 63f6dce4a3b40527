"""A classifier, trained on simulated encoder faults, that can stand in for the calibrated monitor."""

from bench.classifier.model import ClassifierModel, from_file

__all__ = ["ClassifierModel", "from_file"]
