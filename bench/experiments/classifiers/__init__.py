"""``kind: classifiers``: the KNN and PSO-SVM study of Maincer et al., "Fault Diagnosis in Robot Manipulators"."""

from bench.experiments.classifiers.experiment import Classifiers

__all__ = ["Classifiers"]
