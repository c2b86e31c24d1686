import torch
from traffic_sign_training.datasets.corpus import Corpus
from traffic_sign_training.engine import checkpoint
from traffic_sign_training.recipe import load_recipe
from traffic_sign_training.tasks import Detection


def test_a_narrowed_detector_keeps_its_strongest_channels_and_opens_again(tmp_path):
    spec = {"kind": "lnse_yolo", "widths": [32, 64, 96, 128]}
    wide, path = checkpoint.build(spec), tmp_path / "detector.safetensors"
    scales = wide.get_parameter("to_8.1.1.weight").data.copy_(torch.linspace(0, 1, 64))
    wide.heads[0].score_body[1].weight.data.copy_(torch.linspace(0, 1, 24))
    wide.heads[0].scores.weight.data.fill_(-1)[0, 0] = 1
    checkpoint.save(path, wide, {"spec": spec, "settings": {}})
    recipe = load_recipe("de-narrow")

    network, narrow_spec = Detection(Corpus(None, recipe)).start_from(path)
    checkpoint.save(path, network, {"spec": narrow_spec})
    network = checkpoint.load(path)[0]

    assert torch.equal(network.get_parameter("to_8.1.1.weight"), scales[16:])
    assert [each.shape[1] for each in network(torch.rand(1, 3, 64, 64))[::2]] == [8, 4, 2]
    assert network.heads[0].scores.weight.shape[1] == 16
    assert network.heads[0].scores.weight.max() == 1  # the faintest channel spoke for a sign
    assert not any("gate" in name or "align" in name for name in network.state_dict())
