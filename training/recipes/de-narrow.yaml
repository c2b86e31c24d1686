# The detector of de-world without the paper's modules, and narrower:
# `finetune de-narrow --checkpoints FOLDER --only detector`.
base: de-world
faces_per_class: 30

detector:
  network: {widths: [32, 48, 64, 96], head_width: 16, ed_fen: false, nsse: false, lda: false}
  narrow: true
  batch: 16
  phases: [{steps: 30000, max_minutes: 72, lr: 0.002}]
