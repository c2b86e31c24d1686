"""What turns a crop into a feature map: two small networks from papers, and any of timm's."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from traffic_sign_perception.core.errors import TrafficSignError


class _AveragePool(nn.Module):
    """`AdaptiveAvgPool2d` for square maps as two products: ONNX has no pool of uneven cells."""

    cells: Tensor

    def __init__(self, side: int, cells: int) -> None:
        super().__init__()
        shares = functional.adaptive_avg_pool1d(torch.eye(side), cells)
        self.register_buffer("cells", shares, persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        return ((features @ self.cells).transpose(2, 3) @ self.cells).transpose(2, 3)


class _SmallMapConv(nn.Conv2d):
    """The same sums, without the slow path that a CPU takes on a map smaller than the kernel."""

    def _conv_forward(self, maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        side, pad = maps.shape[-1], self.kernel_size[0] // 2
        if self.training and maps.is_cpu and side < self.kernel_size[0]:
            if side <= min(self.stride[0], pad + 1):  # one output, whose other taps see padding
                taps = weight[..., pad : pad + side, pad : pad + side]
                return functional.conv2d(maps, taps, bias, groups=self.groups)
            if self.groups > 1:
                padded = functional.pad(maps, [pad] * 4)
                return functional.conv2d(padded, weight, bias, self.stride, groups=self.groups)
        return super()._conv_forward(maps, weight, bias)


def _is_plain(module: nn.Module) -> bool:
    """Whether it is a square convolution that pads with zeros to keep the size."""
    if type(module) is not nn.Conv2d or module.padding_mode != "zeros":
        return False
    kernel, stride = module.kernel_size[0], module.stride[0]
    shape = module.kernel_size, module.padding, module.stride, module.dilation
    return kernel % 2 == 1 and shape == tuple((n, n) for n in (kernel, kernel // 2, stride, 1))


def baseline_cnn(side_px: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(3, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        _AveragePool(side_px // 4, 6),
    )


def le_cnn(separable: bool) -> nn.Module:
    """The separable form has BatchNorm, whose scales rank its channels for pruning."""

    def convolution(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
        if not separable:
            return [nn.Conv2d(inputs, outputs, kernel), nn.ReLU()]
        layers: list[nn.Module] = []
        if inputs > 3:  # Three colours are too few to filter one by one.
            layers, kernel = [nn.Conv2d(inputs, inputs, kernel, groups=inputs, bias=False)], 1
        mixing = nn.Conv2d(inputs, outputs, kernel, bias=False)
        return [*layers, mixing, nn.BatchNorm2d(outputs), nn.ReLU()]

    return nn.Sequential(
        *(*convolution(3, 64, 5), *convolution(64, 64, 5), nn.MaxPool2d(2), nn.Dropout(0.25)),
        *(*convolution(64, 32, 3), nn.MaxPool2d(2), nn.Dropout(0.25)),
    )


OWN_ENCODERS = {
    "baseline_cnn": baseline_cnn,
    "le_cnn": lambda _: le_cnn(separable=False),
    "le_cnn_separable": lambda _: le_cnn(separable=True),
}


def timm_encoder(name: str, pretrained: bool, options: Mapping[str, Any]) -> nn.Module:
    import timm  # it takes seconds, and only the studies need it

    if not timm.is_model(name):
        raise ValueError(f"{name} is neither one of {', '.join(OWN_ENCODERS)} nor a timm model")
    try:
        encoder = timm.create_model(name, pretrained=pretrained, num_classes=0, **options)
    except OSError as error:
        cause = str(error).strip().splitlines()[0]
        raise TrafficSignError(f"cannot download the weights of {name}: {cause}") from error
    if not pretrained:
        # timm starts depthwise kernels many times larger than torchvision does. BatchNorm hides
        # their size, but Adam's steps are absolute, so they would learn that many times slower.
        for module in encoder.modules():
            if isinstance(module, nn.Conv2d) and module.groups > 1:
                nn.init.kaiming_normal_(module.weight, mode="fan_out")
    for module in filter(_is_plain, encoder.modules()):
        module.__class__ = _SmallMapConv
    return encoder


def cbam(channels: int) -> nn.Module:
    """Channel attention with reduction 16, then 7x7 spatial attention, without timm's BatchNorm."""
    from timm.layers import create_attn

    module: Any = create_attn("cbam", channels, rd_ratio=1 / 16, spatial_kernel_size=7)
    module.spatial.conv = nn.Conv2d(2, 1, 7, padding=3, bias=False)
    return module
