# LE-CNN on GTSRB, which has enough physical signs of each class for folds by sign.
base: arts-le-cnn
title: LE-CNN on GTSRB
crops: gtsrb
split: {folds: 3, validation: 0.05}
augmentation: {rotation_deg: 10, shift: 0.1, zoom: 0.1, brightness: 0.3}
phases:
  supervised: {epochs: 4, lr: 0.002, schedule: linear}
  channels: {epochs: 2, lr: 0.002, schedule: linear}
