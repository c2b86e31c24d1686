import json
import math
import re
from dataclasses import astuple

import cv2
import numpy as np
import pytest
import torch
import torchvision
import yaml
from scipy import stats
from sklearn.metrics import f1_score
from torch import nn
from traffic_sign_training.commands import main
from traffic_sign_training.engine import checkpoint
from traffic_sign_training.engine.pruning import prune
from traffic_sign_training.networks.running import count_flops
from traffic_sign_training.studies.classifiers import figures, task
from traffic_sign_training.studies.classifiers.figures import Answers
from traffic_sign_training.studies.classifiers.material import Material
from traffic_sign_training.studies.classifiers.protocol import Augmentation
from traffic_sign_training.studies.heat_maps import concentration, grad_cam
from traffic_sign_training.studies.runner import RECIPES, load_study

SHORT = {"epochs": 3, "lr": 0.01}
STUDY = {
    "base": "arts-contrastive",
    "title": "<b>Tiny</b>",
    "crops": "crops",
    "split": {"by": "sign", "validation": 0.2, "test": 0.2},
    "seeds": [0, 1],
    "side_px": 32,
    "corruptions": ["noise"],
    "gtsdb": "gtsdb",
    "gtsdb_margin": 0.125,
    "grad_cam_crops": 8,
    "network": {"encoder": "le_cnn_separable", "pretrained": False, "hidden": [32], "dropout": 0},
    "phases": {
        **dict.fromkeys(("end_to_end", "contrastive", "head"), SHORT | {"epochs": 5}),
        "head_ramp": SHORT | {"mask_every_steps": 2},
        "head_hold": SHORT,
        "channels": SHORT | {"channel_step": 8},
        "taught": SHORT | {"loss": "distillation", "temperature": 4},
    },
    "models": {
        **dict.fromkeys(("frozen", "CE-two-stage", "CE-two-stage-pruned", "end-to-end-pruned")),
        **dict.fromkeys(("ResNet50", "DenseNet121")),
        "student": {
            "network": {"encoder": "test_resnet", "attention": True},
            "teacher": "end-to-end",
            "phases": ["taught"],
            "seeds": [1],
        },
    },
}


def protocol_of(name):
    return load_study(name)[1]


@pytest.fixture(scope="module")
def home(data, tmp_path_factory):
    """Two classes of ten signs with four views each, a corrupt file, and the recipe."""
    folder = tmp_path_factory.mktemp("study")
    torch.manual_seed(0)
    (folder / "gtsdb").symlink_to(data / "gtsdb")
    for source in (data / "gtsrb").iterdir():
        bgr = cv2.imread(str(source / "00000_00000.png"))
        copies = torch.tensor(cv2.resize(bgr, (48, 48))).expand(40, -1, -1, -1)
        for at, view in enumerate(task.augment(copies, Augmentation(10, 0.05, 0.1)).numpy()):
            path = folder / "crops" / source.name / str(at // 4) / f"{at}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), view)
    path.with_name("<broken>.png").write_bytes(b"nothing")
    (folder / "tiny.yaml").write_text(yaml.safe_dump(STUDY))
    return folder


def study(home, *more, recipe="tiny.yaml", work="work"):
    paths = [home / recipe, "--data", home, "--work", home / work]
    return main(["study", *map(str, paths), "--threads", "1", *more])


@pytest.fixture(scope="module")
def tables(home):
    assert study(home, "--only", "SCL") == 0
    assert not (home / "work" / "report.html").exists()
    assert study(home) == 0
    return json.loads((home / "work" / "tables.json").read_text())["sections"]


def by_model(rows):
    return {row["Model"]: row for row in rows}


def test_the_models_learn_and_the_report_is_one_page_of_plain_text(home, tables):
    for row in tables["Set: test"]["Scores, %"]:
        assert float(row["Accuracy"].split()[0]) > 90 or row["Model"] == "student"
    assert len(tables["Comparisons"]["Pairs"]) == 10
    assert len(tables["Set: GTSDB"]["Calibration"]) == len(tables["Corruptions"]["noise"]) == 5
    assert len(tables["Grad-CAM"]["Concentration"]) == 5
    page = (home / "work" / "report.html").read_text()
    assert "&lt;b&gt;Tiny" in page and "&lt;broken&gt;.png" in page and "<b>Tiny" not in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


def test_magnitude_pruning_saves_space_and_channel_pruning_saves_work(home, tables):
    size = by_model(tables["Costs"]["Size"])
    dense, sparse, slim = size["SCL"], size["SCL-pruned"], size["end-to-end-channels"]
    assert (dense["Dense zeros, %"], sparse["Dense zeros, %"]) == ("0.0", "80.0")
    assert dense["Parameters"] == sparse["Parameters"] == size["end-to-end"]["Parameters"]
    assert float(sparse["Gzipped"]) < float(dense["Gzipped"])
    assert float(slim["MFLOPs"]) < 0.9 * float(sparse["MFLOPs"])
    inference = by_model(tables["Costs"]["Inference"])["SCL-pruned"]
    assert float(inference["Int8 agrees, %"]) > 90 and float(inference["Int8, ms"]) > 0
    before, after = (
        checkpoint.load(home / "work" / name / "seed-0" / "classifier.safetensors")[0].encoder
        for name in ("SCL", "SCL-pruned")
    )
    torch.testing.assert_close(before.state_dict(), after.state_dict(), rtol=0, atol=0)


def test_a_second_start_redoes_nothing_and_another_recipe_is_refused(home, tables, capsys):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in (home / "work").glob("*/*/*.*")}

    before = stamps()
    assert study(home) == 0
    (home / "other.yaml").write_text("{base: tiny.yaml, split: {test: 0.4}}")
    assert study(home, recipe="other.yaml") == 1
    assert "another recipe" in capsys.readouterr().err
    assert stamps() == before


def test_folds_test_each_crop_once_and_never_on_a_trained_sign(home):
    (home / "folds.yaml").write_text(
        "{base: arts-le-cnn, crops: crops, int8: false, split: {folds: 2}, phases: {supervised: "
        "{epochs: 1}}, models: {separable: null, separable-pruned: null}}"
    )
    for split in Material(home, protocol_of(home / "folds.yaml")).splits:
        training, _, test = ({crop.track for crop in part} for part in split.crops.values())
        assert (len(training), len(test), training & test) == (10, 10, set())
    assert study(home, recipe="folds.yaml", work="folds") == 0
    without_data = ["study", str(home / "folds.yaml"), "--work", str(home / "folds"), "--measure"]
    assert main([*without_data, "--threads", "1"]) == 0
    assert "80 answers on 20 signs" in (home / "folds" / "report.html").read_text()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ("sede: 1", "unknown entry 'sede'"),
        ("base: bad.yaml", "its own base"),
        ("seeds: 3", "seeds"),
        ("int8: perhaps", "int8"),
        ("split: {folds: 3}", "folds"),
        ("split: {test: 0}", "no test part"),
        ("models: {../up: {phases: [head]}}", "names a folder"),
        ("models: {SCL: {start: student}}", "listed before"),
        ("models: {student: {network: {encoder: resnet19}}}", "resnet19"),
        ("phases: {head: {loss: hinge}}", "loss: must be"),
        ("phases: {taught: {best: acuracy}}", "best must be"),
    ],
)
def test_a_faulty_recipe_gets_one_error_before_any_training(home, capsys, changes, cause):
    (home / "bad.yaml").write_text(f"base: tiny.yaml\n{changes}")
    assert study(home, recipe="bad.yaml", work="bad") == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not (home / "bad").exists()


def build(protocol, model, outputs):
    sizes = {"kind": "encoder_net", "outputs": outputs, "side_px": protocol.side_px}
    return checkpoint.build({**protocol.network_of(model), **sizes, "pretrained": False})


def test_the_shipped_recipes_parse_and_their_networks_have_the_papers_sizes():
    protocols = {path.stem: protocol_of(path.stem) for path in RECIPES.glob("*.yaml")}
    gtsrb = protocols["gtsrb-reliability"]
    sizes = [sum(p.numel() for p in build(gtsrb, m, 43).parameters()) for m in [*gtsrb.models][:5]]
    assert sizes == [319_979, 11_198_571, 2_278_955, 2_483_853, 2_278_955]
    resnet = build(protocols["arts-contrastive"], "end-to-end", 24)
    # Keras counts BatchNorm's statistics as parameters.
    assert sum(each.numel() for each in resnet.state_dict().values()) / 1e6 == pytest.approx(
        24.75, abs=0.03
    )


def test_a_models_own_plan_is_laid_over_the_studys():
    protocol = protocol_of("gtsrb-reliability-small")
    own, shared = (protocol.plan_of(model)[0] for model in ("ResNet18", "MobileNetV2"))
    assert (own.optimiser, shared.optimiser, own.batch) == ("adam", "muon", shared.batch)


@pytest.mark.parametrize("encoder", ["resnetv2_50", "densenet121", "mobilenetv2_100", "le_cnn"])
def test_channels_can_be_pruned_from_each_kind_of_encoder(encoder, tmp_path):
    spec = {"kind": "encoder_net", "outputs": 5, "side_px": 32, "encoder": encoder}
    network, images = checkpoint.build(spec), torch.zeros(2, 32, 32, 3)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            nn.init.uniform_(module.weight)
    before = count_flops(network, 32)
    prune(network, 0.3, images.permute(0, 3, 1, 2))
    checkpoint.save(tmp_path / "pruned", network, {"spec": spec})
    loaded = checkpoint.load(tmp_path / "pruned")[0]
    assert count_flops(loaded, 32) < 0.9 * before
    assert loaded(images.permute(0, 3, 1, 2))[0].shape == (2, 5)


def test_a_mobilenet_starts_with_depthwise_kernels_as_small_as_torchvisions():
    def spreads(network):
        return [m.weight.std().item() for m in network.modules() if getattr(m, "groups", 1) > 1]

    ours = build(protocol_of("gtsrb-reliability"), "MobileNetV2", 43)
    assert spreads(ours) == pytest.approx(spreads(torchvision.models.mobilenet_v2()), rel=0.3)


@pytest.mark.parametrize("model", ["MobileNetV2", "ResNet18"])
@pytest.mark.parametrize("side", [1, 2, 3])
def test_convolutions_train_on_small_maps_as_plain_ones_do(model, side):
    network = build(protocol_of("gtsrb-reliability"), model, 43).train()
    for layer in (each for each in network.modules() if isinstance(each, nn.Conv2d)):
        maps = torch.randn(2, layer.in_channels, side, side)
        plain = nn.Conv2d._conv_forward(layer, maps, layer.weight, layer.bias)
        torch.testing.assert_close(layer(maps), plain, atol=1e-4, rtol=1e-4)


def test_a_mobilenets_residual_blocks_can_start_as_the_identity():
    network = build(protocol_of("gtsrb-reliability-small"), "MobileNetV2", 43)
    blocks = [each for each in network.modules() if getattr(each, "has_skip", False)]
    assert len(blocks) == 10
    for block in blocks:
        maps = torch.randn(2, block.conv_pw.in_channels, 4, 4)
        assert torch.equal(block(maps), maps)


def test_the_baselines_pool_is_the_adaptive_one():
    pool = build(protocol_of("gtsrb-reliability"), "BaselineCNN", 43).encoder[-1]
    maps = torch.rand(2, 3, 32, 32)
    torch.testing.assert_close(pool(maps), nn.AdaptiveAvgPool2d(6)(maps))


def test_the_losses_and_the_schedule_follow_their_equations():
    points, truth = torch.tensor([[2.0, 0], [1, 0], [0, 3]]), torch.tensor([0, 0, 1])
    each = -math.log(math.e**2 / (math.e**2 + 1))
    assert task.contrastive_loss(points, truth, 0.5).item() == pytest.approx(2 * each / 3)
    student, teacher = torch.zeros(1, 2), torch.tensor([[4 * math.log(3), 0]])
    expected = 0.35 * math.log(2) + 0.65 * 16 * stats.entropy([0.75, 0.25], [0.5, 0.5])
    found = task.distillation_loss(student, teacher, truth[:1], 4, 0.35)
    assert found.item() == pytest.approx(expected, rel=1e-5)
    shares = [task.cubic_share(0.3, 0.8, progress) for progress in (0, 0.5, 1)]
    assert shares == pytest.approx([0.3, 0.7375, 0.8])


def test_grad_cam_points_at_what_decides():
    class Bright(nn.Module):
        def __init__(self):
            super().__init__()
            self.encoder = nn.Sequential(nn.AvgPool2d(2), nn.AvgPool2d(10))

        def forward(self, crops):
            return [self.encoder(crops).flatten(1)]

    images = np.zeros((4, 20, 20, 3), np.uint8)
    images[0, 8:12, 8:12], images[1, :2, :2], images[2] = 255, 255, 255
    shares = concentration(grad_cam(Bright(), images))
    assert shares == pytest.approx([1, 0, 0.49, np.nan], nan_ok=True)


def test_intervals_resample_signs_and_paired_tests_match_scipy():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, 60)
    named = np.where(rng.random(60) < 0.8, truth, 0)
    once = Answers(np.eye(3)[named], truth, np.arange(60))
    tenfold = Answers(*(np.repeat(each, 10, axis=0) for each in astuple(once)))
    low, high = figures.intervals(once)["Macro F1"]
    assert low < 100 * f1_score(truth, named, average="macro") < high < low + 25
    assert figures.intervals(tenfold)["Macro F1"] == pytest.approx([low, high])
    assert tenfold.accuracy().resampled == pytest.approx(once.accuracy().resampled)
    ours, theirs = rng.random((2, 6))
    expected = stats.ttest_rel(ours, theirs).pvalue, stats.wilcoxon(ours, theirs).pvalue
    assert figures.paired_tests(ours - theirs) == pytest.approx(expected)
    assert np.isnan(figures.paired_tests([0.0, 0.0])).all()
    perfect = Answers(np.eye(3)[truth], truth, once.tracks)
    wrong = np.sum(named != truth)
    assert figures.mcnemar(perfect, once) == (wrong, 0, pytest.approx(2 * 0.5**wrong))


def test_augmentation_without_limits_changes_nothing_and_a_shift_moves_the_picture():
    images = torch.zeros(50, 20, 20, 3, dtype=torch.uint8)
    images[:, 4:6, 12:14] = torch.tensor([10, 100, 250])
    assert torch.equal(task.augment(images, Augmentation()), images)
    red = task.augment(images, Augmentation(shift=0.1))[..., 2].float()
    moved_px = red.sum(1) @ torch.arange(20.0) / red.sum((1, 2)) - 12.5
    assert moved_px.abs().max() < 2.05 and moved_px.std() > 0.8
