# For a CPU: tiles of a quarter of the area, and fewer of them.
base: lnse-shipped
tiles: 16000
tile_px: 128

plan:
  batch: 16
  phases:
    - &first {steps: 700, lr: 0.004, final_lr_share: 0.8, sparsity: 0.05}
    - &last {steps: 1300, lr: 0.003}

models:
  pruned: {phases: [*first, {<<: *last, prune: 0.2, channel_step: 16}]}
  plain-longer: {phases: [*first, {<<: *last, steps: 5300}]}
