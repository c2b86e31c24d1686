# After de-narrow: `finetune de-narrow-more --checkpoints runs/de-narrow --only detector`.
base: de-world
seed: 1
faces_per_class: 20
detector:
  batch: 32
  phases: [{steps: 30000, max_minutes: 28, lr: 0.0009}]
