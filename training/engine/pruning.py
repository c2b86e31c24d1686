"""Channel pruning by BatchNorm scale."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import torch
import torch_pruning
from torch import Tensor, nn

from traffic_sign_perception.core.errors import InputError

from ..networks.blocks import Attend, SelfAttention
from ..networks.ed_fen import EdgeEnhancement
from ..networks.lda import Lda, LocalSampler
from ..networks.lnse_yolo import Head
from ..networks.running import count_flops, count_parameters, hooked

BUDGET_SIDE_PX = 640  # detectors' FLOPs are quoted at this size
_FINE_CELLS = (BUDGET_SIDE_PX // 8) ** 2


def _fixed_layers(network: nn.Module, channel_step: int) -> list[nn.Module]:
    """Layers whose outputs have a meaning of their own, or are too few to prune."""
    fixed: list[nn.Module] = []
    for module in network.modules():
        if isinstance(module, Head):
            # A head's few channels that speak for a sign have its smallest scales.
            bodies = *module.score_body.modules(), *module.side_body.modules()
            fixed += [each for each in bodies if getattr(each, "groups", 0) == 1]
            fixed += [module.scores, module.sides]
        elif isinstance(module, Lda):
            fixed += [module.reduce, module.offsets]
        elif isinstance(module, SelfAttention | EdgeEnhancement):
            fixed.append(module)
        elif isinstance(module, nn.Conv2d) and module.groups == 1:
            fixed += [module] if module.out_channels <= 2 * channel_step else []
    return fixed


def _as_elementwise(_: nn.Module, inputs: tuple[Tensor, ...], __: Tensor) -> Tensor:
    """Stands in for a module that mixes cells and keeps the channels of its first input.

    torch-pruning takes their reshapes for a flattening of channels, and never finishes.
    """
    first, *others = inputs
    return sum((other.mean(1, keepdim=True) for other in others), first)


def _traceable(network: nn.Module) -> AbstractContextManager[None]:
    mixing = (each for each in network.eval().modules() if isinstance(each, Attend | LocalSampler))
    return hooked(mixing, _as_elementwise)


def _by_scale(normalizer: str | None) -> torch_pruning.importance.Importance:
    """A channel that several layers add to counts by the largest of their scales.

    Their mean would give up a channel that matters for the sake of a residual branch that is faint,
    as LDA's is.
    """
    return torch_pruning.importance.BNScaleImportance("max", normalizer)


def _by_weights(group: torch_pruning.Group) -> Tensor | None:
    """For a network without BatchNorm. Channels that no layer reads are its outputs, and stay."""
    read = any(each.dep.handler.__name__ == "prune_in_channels" for each in group)
    return torch_pruning.importance.MagnitudeImportance(p=1)(group) if read else None


def prune(network: nn.Module, share: float, example: Tensor, channel_step: int = 8) -> None:
    """Remove about this share of all prunable channels, those with the smallest scales first."""
    scaled = any(isinstance(module, nn.BatchNorm2d) for module in network.modules())
    with _traceable(network):
        torch_pruning.pruner.BasePruner(
            network,
            example,
            importance=_by_scale(normalizer="mean") if scaled else _by_weights,
            global_pruning=True,
            pruning_ratio=share,
            round_to=channel_step,
            ignored_layers=_fixed_layers(network, channel_step),
        ).step()


class _Size:
    """A detector's parameters and GFLOPs, which follow its pruning without another forward pass."""

    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self.cells: dict[nn.Conv2d, int] = {}
        with hooked((m for m in network.modules() if isinstance(m, nn.Conv2d)), self._note):
            flops = count_flops(network, BUDGET_SIDE_PX)
        self._other_flops = flops - self._convolution_flops()

    def _note(self, module: nn.Conv2d, _: object, output: Tensor) -> None:
        self.cells[module] = self.cells.get(module, 0) + output[0, 0].numel()

    def _convolution_flops(self) -> int:
        return sum(2 * module.weight.numel() * cells for module, cells in self.cells.items())

    def over(self, budget: Mapping[Any, float]) -> dict[str, float]:
        """Each of the budget's figures, as a multiple of what it allows."""
        now = {
            "parameters": count_parameters(self._network),
            "gflops": (self._convolution_flops() + self._other_flops) / 1e9,
        }
        return {name: now[name] / allowed for name, allowed in budget.items()}


def prune_to(
    network: nn.Module, budget: Mapping[Any, float], example: Tensor, channel_step: int = 8
) -> None:
    """Remove the blocks of channels with the smallest scales until a detector is within `budget`.

    A fine map's channels cost FLOPs and a coarse map's cost parameters. If the budget has both,
    each block comes from the maps of the figure that is further over.
    """
    size = _Size(network)
    with _traceable(network):
        graph = torch_pruning.DependencyGraph().build_dependency(network, example)
    by_scale = _by_scale(normalizer=None)
    fixed = [each for layer in _fixed_layers(network, channel_step) for each in layer.modules()]
    scales, floors = {}, {}
    for group in graph.get_all_groups(fixed):
        if (importance := by_scale(group)) is not None:
            root = group[0].dep.target.module
            scales[root], floors[root] = importance, max(2 * channel_step, len(importance) // 4)
    while max((over := size.over(budget)).values()) > 1:
        roots = [root for root in scales if len(scales[root]) - channel_step >= floors[root]]
        if not roots:
            raise InputError(f"the network cannot be pruned to {dict(budget)} in one phase")
        if len(over) > 1:
            fine = over["gflops"] > over["parameters"]
            roots = [root for root in roots if (size.cells[root] >= _FINE_CELLS) == fine] or roots
        root = min(roots, key=lambda each: scales[each].sort().values[:channel_step].sum().item())
        order = scales[root].argsort(stable=True)
        weakest = sorted(order[:channel_step].tolist())
        graph.get_pruning_group(root, torch_pruning.prune_conv_out_channels, weakest).prune()
        scales[root] = scales[root][order[channel_step:].sort().values]


@torch.no_grad()
def shrink_scales(network: nn.Module, amount: float | Tensor) -> None:
    """One step of an L1 penalty, taken apart from the gradient so that Adam does not rescale it."""
    if scales := [each.weight for each in network.modules() if isinstance(each, nn.BatchNorm2d)]:
        joined = torch.cat([*scales])
        pulls = (joined.abs().clamp(max=amount) * joined.sign()).split([*map(len, scales)])
        torch._foreach_sub_([*scales], pulls)
