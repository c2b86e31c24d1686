# After de-world-more, with every layer free to learn lit digits, night and town boards.
base: de-world
seed: 3
faces_per_class: 110
mix: {gtsrb: 0.29, scenes: 0.06, harsh: 0.07, close: 0.08, far: 0.12, mirrored: 0.2}
classifier:
  batch: 128
  phases: [{steps: 20000, max_minutes: 70, lr: 0.0007}]
