"""Fitting a forecaster on the past alone, and walking it forward."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from sklearn.linear_model import Ridge
from torch import Tensor
from torch.nn import functional

from model_core.arrays import Floats, Ints
from model_core.errors import UserError
from model_core.markets.features import FIRST_DAYS, Timeline, usable_days
from model_core.markets.forecast_results import (
    INPUTS,
    NO_CHANGE,
    USUAL,
    ForecastResults,
    ForecastSettings,
    LatestForecast,
)
from model_core.markets.network import Network
from model_core.progress import Progress, Report, part_of, quietly

_REFIT_DAYS, _REFIT_GROWTH = 100, 0.25  # the least time between fits, and share of more past
_EPOCHS, _PATIENCE, _BATCH = 40, 6, 64
_PENALTIES = (1e1, 1e2, 1e3, 1e4, 1e5, 1e7)
_FURTHEST = 5  # standard deviations


class Scaling(NamedTuple):
    """Means and spreads, each stacked as [2, …]."""

    news: Tensor
    market: Tensor
    returns: Tensor

    @classmethod
    def fit(cls, line: Timeline, assets: Ints, days: Ints, returns: Floats) -> "Scaling":
        def moments(values: Floats) -> Tensor:
            known = np.ma.masked_invalid(values)
            spread = known.std(0).filled(0)
            return torch.tensor(
                np.stack([known.mean(0).filled(0), np.where(spread > 1e-9, spread, np.inf)])
            )

        usual = torch.tensor([np.median(returns), max(returns.std(), 1e-9)])
        return cls(moments(line.news[days]), moments(line.market[days][:, assets]), usual)


@dataclass(frozen=True)
class Inputs:
    """A timeline as one fit sees it: its assets, on its scale."""

    news: Tensor
    market: Tensor
    window: int

    @classmethod
    def of(cls, line: Timeline, assets: Ints, scaling: Scaling, window: int) -> "Inputs":
        def scaled(values: Floats, moments: Tensor) -> Tensor:
            standard = (torch.tensor(values) - moments[0]) / moments[1]
            return standard.nan_to_num(0).clamp(-_FURTHEST, _FURTHEST).float()

        return cls(
            scaled(line.news, scaling.news), scaled(line.market[:, assets], scaling.market), window
        )

    def at(self, days: Ints) -> tuple[Tensor, Tensor]:
        """The news [B, feature] and the cube [B, window, asset, field] that end on those days."""
        return self.news[days], self.market[days[:, None] + np.arange(1 - self.window, 1)]


class Fit:
    """Everything that is learned from one stretch of the past."""

    def __init__(self, line: Timeline, days: Ints, question: ForecastSettings) -> None:
        self.question, returns = question, line.returns(question.horizon)
        is_listed = np.isfinite(line.market[days]).any((0, 2))
        self.assets = np.flatnonzero(is_listed)
        self.scaling = Scaling.fit(line, self.assets, days, returns[days])
        self.inputs = Inputs.of(line, self.assets, self.scaling, question.window)
        self.usual, self.spread = self.scaling.returns.tolist()
        self._targets = torch.tensor((returns - self.usual) / self.spread, dtype=torch.float32)
        cut = len(days) * 3 // 4  # the latest days choose the epoch and the penalty
        self._days = days
        self._early = days[: max(cut - question.horizon, 1)]
        self._late = days[cut:]

    def network(self, inputs: str, report: Report = quietly) -> Network:
        torch.manual_seed(self.question.seed)
        news, cube = late = self.inputs.at(self._late)
        network = Network(inputs, news.shape[1], cube.shape[1:])
        optimizer = torch.optim.AdamW(network.parameters(), 3e-3, weight_decay=0.1, fused=True)
        best, least, stale = copy.deepcopy(network), torch.inf, 0
        for _ in range(_EPOCHS):
            with torch.no_grad():
                error = functional.l1_loss(network.eval()(*late), self._targets[self._late]).item()
            if error < least:
                best, least, stale = copy.deepcopy(network), error, 0
            elif (stale := stale + 1) == _PATIENCE:
                break
            report(Progress("Fitting"))
            for batch in torch.randperm(len(self._early)).split(_BATCH):
                days = self._early[batch.numpy()]
                found = network.train()(*self.inputs.at(days))
                functional.smooth_l1_loss(found, self._targets[days], beta=0.5).backward()
                optimizer.step()
                optimizer.zero_grad()
        return best

    def by_network(self, inputs: str, days: Ints, report: Report) -> Floats:
        network = self.network(inputs, report)
        with torch.no_grad():
            return self.usual + self.spread * network(*self.inputs.at(days)).double().numpy()

    def by_ridge(self, inputs: str, days: Ints) -> Floats:
        def flat(chosen: Ints) -> Floats:
            news, cube = self.inputs.at(chosen)
            parts = [news] * (inputs != "market") + [cube.flatten(1)] * (inputs != "news")
            return torch.cat(parts, 1).double().numpy()

        def predicted(penalty: float, learned: Ints, asked: Ints) -> Floats:
            ridge = Ridge(penalty, fit_intercept=False, solver="lsqr")
            return ridge.fit(flat(learned), self._targets[learned].numpy()).predict(flat(asked))

        truth = self._targets[self._late].numpy()
        best = min(
            _PENALTIES, key=lambda p: np.abs(predicted(p, self._early, self._late) - truth).mean()
        )
        return self.usual + self.spread * predicted(best, self._days, days)


@dataclass(frozen=True)
class Forecaster:
    """The network on both inputs, fitted to all the past."""

    question: ForecastSettings
    tickers: Sequence[str]
    scaling: Scaling
    network: Network

    def latest(self, line: Timeline) -> LatestForecast:
        if missing := set(self.tickers) - set(line.tickers):
            raise UserError(
                f"The forecaster also needs the prices of {', '.join(sorted(missing))}."
            )
        if len(line.days) <= self.question.window:
            raise UserError(f"A forecast needs the last {self.question.window + 1} days of prices.")
        assets = np.array([line.tickers.index(name) for name in self.tickers])
        inputs = Inputs.of(line, assets, self.scaling, self.question.window)
        with torch.no_grad():
            found = self.network.eval()(*inputs.at(np.array([len(line.days) - 1]))).item()
        usual, spread = self.scaling.returns.tolist()
        return LatestForecast(
            str(line.days[-1]),
            float(line.price[-1]),
            usual + spread * found,
            int(line.documents[-1]),
        )

    def save(self, path: Path) -> None:
        scaling = {f"scaling.{name}": each for name, each in self.scaling._asdict().items()}
        save_file(self.network.state_dict() | scaling, path)

    @classmethod
    def load(cls, path: Path, question: ForecastSettings, tickers: Sequence[str]) -> "Forecaster":
        try:
            tensors = load_file(path)
            scaling = Scaling(*(tensors.pop(f"scaling.{name}") for name in Scaling._fields))
            cube = question.window, len(tickers), scaling.market.shape[-1]
            network = Network("both", scaling.news.shape[1], cube)
            network.load_state_dict(tensors)
        except Exception as error:  # safetensors' own error type is not public
            raise UserError(f"The forecaster in {path.parent} cannot be read.") from error
        return cls(question, tickers, scaling, network)


def walk_forward(
    line: Timeline, question: ForecastSettings, report: Report = quietly
) -> tuple[ForecastResults, Forecaster]:
    """Each fit learns from returns that had ended by its first forecast. The fits are counted
    from the start, so that more data adds forecasts and changes none."""
    returns, days = line.returns(question.horizon), usable_days(line, question)
    starts = [FIRST_DAYS + question.horizon]
    while starts[-1] < len(days):
        starts.append(starts[-1] + max(_REFIT_DAYS, int(_REFIT_GROWTH * starts[-1])))
    parts: dict[tuple[str, str], list[Floats]] = {}
    for start, stop in pairwise(starts):
        fit, ahead = Fit(line, days[: start - question.horizon], question), days[start:stop]
        stage = part_of(report, "Walking forward", start - starts[0], 0, len(days) - starts[0])
        found = {(NO_CHANGE, ""): np.zeros(len(ahead)), (USUAL, ""): np.full(len(ahead), fit.usual)}
        for inputs in INPUTS:
            found["ridge", inputs] = fit.by_ridge(inputs, ahead)
            found["network", inputs] = fit.by_network(inputs, ahead, stage)
        for key, values in found.items():
            parts.setdefault(key, []).append(values)
    fit = Fit(line, days, question)
    tickers = [line.tickers[index] for index in fit.assets.tolist()]
    final = Forecaster(question, tickers, fit.scaling, fit.network("both", report))
    tested = days[starts[0] :]
    forecasts = {key: np.concatenate(each) for key, each in parts.items()}
    return ForecastResults(
        question, line.days[tested], returns[tested], forecasts, final.latest(line)
    ), final
