# The contrastive paper's methods on GTSRB, which is large enough to need no pretraining. The encoder
# is a ResNet small enough for a CPU. It gets the same steps whatever its loss, so the three ways cost
# the same. With the paper's Adam and batches of 48, where a crop seldom meets another of its class,
# 5,145 steps leave the contrastive encoder far from converged.
study: classifiers
title: Contrastive learning and pruning on GTSRB
crops: gtsrb
split: {by: sign, validation: 0.1}
seeds: [0, 1, 2]
side_px: 32
augmentation: {stretch: 0.1, zoom: 0.1, brightness: 0.1, contrast: 0.1}
int8: true
network:
  encoder: resnet18
  encoder_options: {layers: [1, 1, 1, 1], channels: [32, 64, 64, 128]}
  hidden: [512, 256]
  batch_norm: true
  dropout: 0.5
plan: {batch: 128, optimiser: muon, weight_decay: 0.05}
phases:
  end_to_end: &first {epochs: 6, lr: 0.004}
  linear: {<<: *first, freeze: [head], loss: linear}
  contrastive: {<<: *first, freeze: [head], loss: contrastive, temperature: 0.1}
  head: {epochs: 1, lr: 0.004, freeze: [encoder]}
  ramp: &ramp
    {epochs: 1, lr: 0.0003, schedule: constant, zeros_from: 0.3, zeros_to: 0.8, mask_every_steps: 25}
  head_50: {<<: *ramp, freeze: [encoder], zeros_to: 0.5}
  head_80: {<<: *ramp, freeze: [encoder]}
  head_95: {<<: *ramp, freeze: [encoder], zeros_to: 0.95}
models:
  end-to-end: {phases: [end_to_end]}
  SCL: {phases: [contrastive, head]}
  CE-two-stage: {phases: [linear, head]}
  end-to-end-80: {start: end-to-end, phases: [ramp]}
  SCL-50: {start: SCL, phases: [head_50]}
  SCL-80: {start: SCL, phases: [head_80]}
  SCL-95: {start: SCL, phases: [head_95]}
