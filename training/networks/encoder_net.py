"""The studies' classifier: an encoder, a dense head and, for a first stage, a second head."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from .encoders import OWN_ENCODERS, cbam, timm_encoder

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
_PROJECTION = 128


class EncoderNet(nn.Module):
    """`encoder` is one of `OWN_ENCODERS` or a timm name. `pretrained` downloads its weights from
    Hugging Face, and `attention` adds CBAM. With `identity_start`, a MobileNet's residual blocks
    start by passing their input on, as timm's ResNets' do."""

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        outputs: int,
        side_px: int,
        encoder: str,
        encoder_options: Mapping[str, Any] | None = None,
        pretrained: bool = False,
        attention: bool = False,
        hidden: Sequence[int] = (),
        batch_norm: bool = False,
        dropout: float = 0.0,
        first_head: str = "",
        identity_start: bool = False,
    ) -> None:
        super().__init__()
        self._from_timm = encoder not in OWN_ENCODERS
        if not self._from_timm and (pretrained or attention):
            raise ValueError("only timm's encoders can be pretrained or have attention")
        module: Any = (
            timm_encoder(encoder, pretrained, encoder_options or {})
            if self._from_timm
            else OWN_ENCODERS[encoder](side_px)
        )
        self.encoder: Any = module
        if identity_start and not pretrained:
            for block in (each for each in module.modules() if getattr(each, "has_skip", False)):
                norms = [each for each in block.modules() if isinstance(each, nn.BatchNorm2d)]
                nn.init.zeros_(norms[-1].weight)
        self.attention = cbam(module.num_features) if attention else nn.Identity()
        for name in _IMAGENET:
            levels = getattr(self.encoder, "pretrained_cfg", _IMAGENET)[name]
            self.register_buffer(name, 255 * torch.tensor(levels).view(3, 1, 1), persistent=False)
        try:
            features = width = self.eval()._embed(torch.zeros(1, 3, side_px, side_px)).shape[1]
        except (AssertionError, RuntimeError) as error:
            raise ValueError(f"{encoder} cannot take {side_px} px: {error}") from error
        layers: list[nn.Module] = [] if hidden else [nn.Dropout(dropout)]
        for units in hidden:
            norm = [nn.BatchNorm1d(units)] if batch_norm else []
            layers += [nn.Linear(width, units), nn.ReLU(), *norm, nn.Dropout(dropout)]
            width = units
        self.head = nn.Sequential(*layers, nn.Linear(width, outputs))
        self.first_head: nn.Module | None = None
        if first_head == "contrastive":
            projection = nn.Linear(features, _PROJECTION), nn.ReLU(), nn.BatchNorm1d(_PROJECTION)
            self.first_head = nn.Sequential(*projection)
        elif first_head:
            self.first_head = nn.Linear(features, outputs)
        # On a CPU, depthwise convolutions train at half the speed in bfloat16.
        self._depthwise = any(isinstance(m, nn.Conv2d) and m.groups > 1 for m in self.modules())

    def _embed(self, bgr: Tensor) -> Tensor:
        rgb = (bgr.flip(1) - self.mean) / self.std
        if not self._from_timm:
            return self.encoder(rgb).flatten(1)
        features = self.attention(self.encoder.forward_features(rgb))
        return self.encoder.forward_head(features, pre_logits=True)

    def forward(self, crops: Tensor) -> list[Tensor]:
        """The logits, then the first stage's output while that head is there."""
        with torch.autocast("cpu", enabled=False) if self._depthwise else nullcontext():
            embedding = self._embed(crops)
            return [head(embedding) for head in (self.head, self.first_head) if head is not None]
