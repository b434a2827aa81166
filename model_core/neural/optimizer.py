"""Mixed-precision AdamW over a `Top`, with a rate for each layer and top-down thawing."""

import copy

import torch
from torch import Tensor, nn

from model_core.neural.hardware import Hardware
from model_core.neural.layers import Top
from model_core.recipe import Recipe


class Optimizer:
    """Steps the fp32 weights of `top` by the gradients of `working`, a low-precision copy.

    Autocast would do the same, but it casts frozen layers too and allocates every gradient anew
    at each step, which on a CPU costs a quarter of the round.
    """

    def __init__(self, top: Top, recipe: Recipe, hardware: Hardware) -> None:
        self.recipe = recipe
        self.working = copy.deepcopy(top.to(hardware.device))
        for layer in self.working.layers:
            layer.to(hardware.dtype)
        for module in self.working.modules():
            if isinstance(module, nn.Dropout):
                module.p = recipe.dropout
        self.working.requires_grad_(False)
        self._copies = dict(zip(top.parameters(), self.working.parameters(), strict=True))
        # A group for every layer that will ever thaw, or the late ones would never be stepped.
        from_the_top = [top.head, *top.layers[::-1][: recipe.layers]]
        groups = [{"params": list(module.parameters())} for module in from_the_top]
        self._adamw = torch.optim.AdamW(groups, fused=True)
        self._scaler = torch.GradScaler(
            hardware.device.type, enabled=hardware.dtype == torch.float16
        )
        self._learning: list[tuple[Tensor, Tensor]] = []

    def prepare(self, done: float) -> None:
        """Set the rates and thaw the layers for the point `done` of the round, from 0 to 1."""
        self._learning = []
        for height, group in enumerate(self._adamw.param_groups[: self.recipe.thawed(done) + 1]):
            group["lr"] = self.recipe.rate(done) * self.recipe.layer_decay ** max(height - 1, 0)
            self._learning += [
                (main, self._copies[main].requires_grad_()) for main in group["params"]
            ]
        self.working.zero_grad()

    def backward(self, loss: Tensor) -> None:
        self._scaler.scale(loss).backward()

    @torch.no_grad()
    def step(self) -> None:
        gradients = []
        for main, working in self._learning:
            assert working.grad is not None
            main.grad = torch.empty_like(main) if main.grad is None else main.grad
            gradients.append(main.grad.copy_(working.grad))
        self._scaler.unscale_(self._adamw)
        norm = torch.stack([each.view(-1).dot(each.view(-1)) for each in gradients]).sum().sqrt()
        torch._foreach_div_(gradients, norm.clamp(min=1))
        self._scaler.step(self._adamw)
        self._scaler.update()
        for main, working in self._learning:
            working.copy_(main)

    def release(self) -> None:
        """Free the moments and the gradients, which take four times the room of the weights."""
        self._adamw.zero_grad()
        self._adamw.state.clear()
        self.working.zero_grad()
