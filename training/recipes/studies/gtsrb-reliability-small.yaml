# For a CPU. Muon with a falling rate converges in a few epochs, and 32 px has no room for a border.
base: gtsrb-reliability
seeds: [42, 123, 777]
side_px: 32
centre_crop_px: 0
gtsdb_margin: 0.15
corrupted_crops: 1000
grad_cam_crops: 300
network: {identity_start: true}
plan: {batch: 128, optimiser: muon, weight_decay: 0.05}
phases:
  supervised: &short {epochs: 4, lr: 0.003, schedule: linear}
  distilled: *short
  ablation: *short
  long: {<<: *short, epochs: 10}
models:
  BaselineCNN: {phases: [long]}
  # The paper's optimiser: on a CPU, Muon takes far longer over these large kernels than the network.
  ResNet18: {plan: {optimiser: adam, weight_decay: 0.0001}}
