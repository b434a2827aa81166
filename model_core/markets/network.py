"""The forecasting network: a convolution and a transformer over the market, and an MLP over that
and the news together."""

import torch
from torch import Tensor, nn

_WIDTH = 32
_CHANNELS = 4


class MarketEncoder(nn.Module):
    def __init__(self, window: int, assets: int, fields: int) -> None:
        super().__init__()
        self.day = nn.Sequential(
            nn.Conv2d(1, _CHANNELS, (1, fields)),  # within each asset
            nn.GELU(),
            nn.Conv2d(_CHANNELS, _WIDTH, (assets, 1)),  # across them
            nn.Flatten(),
        )
        self.token = nn.Parameter(torch.zeros(1, 1, _WIDTH))
        self.positions = nn.Parameter(0.1 * torch.randn(window + 1, _WIDTH))
        self.encoder = nn.TransformerEncoderLayer(
            _WIDTH, 4, 2 * _WIDTH, dropout=0, activation="gelu", batch_first=True, norm_first=True
        )

    def forward(self, cube: Tensor) -> Tensor:
        """[B, window, asset, field] to [B, width]: what the prediction token has gathered."""
        days = self.day(cube.flatten(0, 1)[:, None]).unflatten(0, cube.shape[:2])
        tokens = torch.cat([self.token.expand(len(cube), -1, -1), days], 1)
        return self.encoder(tokens + self.positions)[:, 0]


class Network(nn.Module):
    def __init__(self, inputs: str, news_features: int, cube: tuple[int, ...]) -> None:
        """`inputs` is news, market or both."""
        super().__init__()
        self.reads_news = inputs != "market"
        self.market = MarketEncoder(*cube) if inputs != "news" else None
        width = news_features * self.reads_news + _WIDTH * (self.market is not None)
        last = nn.Linear(_WIDTH, 1)
        for (
            weights
        ) in last.parameters():  # so that it starts as the usual return, and must earn more
            nn.init.zeros_(weights)
        self.mlp = nn.Sequential(nn.Linear(width, _WIDTH), nn.GELU(), nn.Dropout(0.1), last)

    def forward(self, news: Tensor, cube: Tensor) -> Tensor:
        parts = [news] * self.reads_news + ([self.market(cube)] if self.market else [])
        return self.mlp(torch.cat(parts, 1))[:, 0]
