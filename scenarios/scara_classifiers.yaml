version: 1
description: KNN and a swarm-tuned SVM name the SCARA's faulty encoders, on episodes that they have never seen.
kind: classifiers
robot: scara
seed: 1
rate: 100
trajectory: {kind: random}
data: # seven combinations of joints, 63,000 samples in all
  largest_faults: {shoulder: 0.02, elbow: 0.02, lift: 0.03}
  faults_per_class: 10
  samples_per_fault: 900
folds: 10
expect:
  knn_accuracy: {min: 0.99}
  svm_accuracy: {min: 0.99}
