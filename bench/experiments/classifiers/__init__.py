"""``kind: classifiers``: the KNN and PSO-SVM study of sensor faults by Maincer et al. (2023)."""

from bench.experiments.classifiers.experiment import Classifiers

__all__ = ["Classifiers"]
