"""LNSE-YOLO: a YOLO11-style detector with ED-FEN, NSSE and LDA, each of which can be left out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from . import yolo11
from .blocks import AttentionStage, Conv, CrossStage, PyramidPooling, upsample
from .ed_fen import EdFen
from .lda import Lda
from .nsse import Nsse


@dataclass(frozen=True)
class _Style:
    act: str
    full: bool  # YOLO11n's blocks, and the modules at the paper's size
    local: bool
    residual: bool

    def stage(self, inputs: int, outputs: int, nested: bool = False) -> nn.Module:
        if self.full:
            return yolo11.SplitStage(inputs, outputs, self.act, nested=nested)
        return CrossStage(inputs, outputs, self.act)


class Head(nn.Module):
    """One level's score logits and side distributions, channels last."""

    def __init__(
        self,
        inputs: int,
        widths: tuple[int, int],
        classes: int,
        bins: int,
        style: _Style,
        lda: bool,
    ) -> None:
        super().__init__()
        act, (hidden, side_hidden) = style.act, widths
        self.align: nn.Module = nn.Identity()
        if lda:
            slim, points = (16, 4) if style.full else (8, 1)
            self.align = Lda(inputs, act, slim, points, style.local)
        if style.full:
            self.score_body = yolo11.score_body(inputs, hidden, act)
            self.side_body = yolo11.side_body(inputs, side_hidden, act)
        else:
            self.score_body = Conv(inputs, hidden, act, 3)
            self.side_body = Conv(inputs, side_hidden, act, 3)
        self.scores = nn.Conv2d(hidden, classes, 1)
        self.sides = nn.Conv2d(side_hidden, 4 * bins, 1)
        assert self.scores.bias is not None and self.sides.bias is not None
        with torch.no_grad():
            self.scores.bias.fill_(-5.0 - math.log(classes))  # few cells hold a sign
            # and most signs are small
            self.sides.bias.copy_(-(torch.arange(bins) - 2.0).abs().repeat(4))

    def forward(self, features: Tensor) -> list[Tensor]:
        aligned = self.align(features)
        maps = self.scores(self.score_body(aligned)), self.sides(self.side_body(aligned))
        return [each.permute(0, 2, 3, 1) for each in maps]


class TopDown(nn.Module):
    """Brings a deep map up to a shallow one."""

    def __init__(self, deep: int, shallow: int, outputs: int, style: _Style, nsse: bool) -> None:
        super().__init__()
        self.reduce = nn.Identity() if style.full else Conv(deep, shallow // 2, style.act)
        fused = shallow + (deep if style.full else shallow // 2)
        self.fuse: nn.Module = nn.Identity()
        if nsse:
            widths = (64, 64, 64) if style.full else (shallow // 2, shallow // 4, shallow // 4)
            self.fuse = Nsse(fused, widths, style.act, not style.full, style.local, style.residual)
            fused = self.fuse.outputs
        self.stage = style.stage(fused, outputs)

    def forward(self, deep: Tensor, shallow: Tensor) -> Tensor:
        return self.stage(self.fuse(torch.cat([upsample(self.reduce(deep)), shallow], 1)))


class BottomUp(nn.Module):
    """Brings a shallow map down to a deep one."""

    def __init__(self, shallow: int, deep: int, style: _Style, nested: bool = False) -> None:
        super().__init__()
        self.down = Conv(shallow, shallow, style.act, 3, 2)
        self.stage = style.stage(shallow + deep, deep, nested)

    def forward(self, shallow: Tensor, deep: Tensor) -> Tensor:
        return self.stage(torch.cat([self.down(shallow), deep], 1))


class LnseYolo(nn.Module):
    """`widths` are the channels at strides 4, 8, 16 and 32. Sides must be multiples of 32.

    The three modules cost by the cell, and hardly by the channel. With `coarse_modules` they
    leave the stride-8 map alone, and ED-FEN moves to stride 16.

    With `full_size`, the stem, stages and heads are YOLO11n's, and the modules as costly as the
    paper's. A bundle's detector has one class; more are for the paper's protocols.

    As published, the modules gate on all of their input, which is a tile in training and a frame
    on the road; `local_gates` gate on a window. With `identity_start`, ED-FEN and NSSE are added
    to their input, as LDA is, and so start without any effect.
    """

    def __init__(
        self,
        widths: Sequence[int] = (32, 64, 96, 128),
        head_width: int = 24,
        bins: int = 8,
        act: str = "relu",
        patch_stem: bool = True,
        ed_fen: bool = True,
        nsse: bool = True,
        lda: bool = True,
        coarse_modules: bool = False,
        side_width: int | None = None,
        full_size: bool = False,
        classes: int = 1,
        local_gates: bool = False,
        identity_start: bool = False,
    ) -> None:
        super().__init__()
        fine, style = not coarse_modules, _Style(act, full_size, local_gates, identity_start)
        c4, c8, c16, c32 = widths
        skip_8 = c16 if full_size else c8
        hidden = 32 if full_size else 16
        edges = partial(EdFen, act=act, hidden=hidden, local=local_gates, residual=identity_start)
        self.to_8 = nn.Sequential(
            *(yolo11.stem(c4, c8, skip_8, act) if full_size else _stem(c4, c8, act, patch_stem)),
            edges(skip_8) if ed_fen and fine else nn.Identity(),
        )
        self.to_16 = nn.Sequential(
            Conv(skip_8, c16, act, 3, 2),
            style.stage(c16, c16, nested=True),
            edges(c16, coarsen=False) if ed_fen and not fine else nn.Identity(),
        )
        self.to_32 = nn.Sequential(
            Conv(c16, c32, act, 3, 2),
            style.stage(c32, c32, nested=True),
            PyramidPooling(c32, act),
            AttentionStage(c32, act),
        )
        self.up_16 = TopDown(c32, c16, c16, style, nsse)
        self.up_8 = TopDown(c16, skip_8, c8, style, nsse and fine)
        self.down_16 = BottomUp(c8, c16, style)
        self.down_32 = BottomUp(c16, c32, style, nested=True)
        head_widths = head_width, side_width or head_width
        self.heads = nn.ModuleList(
            Head(inputs, head_widths, classes, bins, style, lda and aligned)
            for inputs, aligned in ((c8, fine), (c16, True), (c32, True))
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        """Scores and sides for each stride in turn, as `detector.decode` reads them."""
        at_8 = self.to_8(images)
        at_16 = self.to_16(at_8)
        at_32 = self.to_32(at_16)
        at_16 = self.up_16(at_32, at_16)
        at_8 = self.up_8(at_16, at_8)
        at_16 = self.down_16(at_8, at_16)
        at_32 = self.down_32(at_16, at_32)
        levels = zip(self.heads, (at_8, at_16, at_32), strict=True)
        return [output for head, features in levels for output in head(features)]


def _stem(c4: int, c8: int, act: str, patches: bool) -> list[nn.Module]:
    # One 4x4 convolution reaches stride 4 at a fraction of the cost of YOLO11's two 3x3 ones.
    to_4 = [Conv(3, c4, act, 4, 4)] if patches else yolo11.to_stride_4(c4, act)
    return [*to_4, Conv(c4, c8, act, 3, 2), CrossStage(c8, c8, act)]
