"""The FinBERT paper's baselines: a BiLSTM over frozen embeddings, static or contextual."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from model_core.arrays import Floats
from model_core.examples import Examples
from model_core.neural.encoder import Encoder
from model_core.neural.layers import outputs_of
from model_core.neural.training import losses, random_batches
from model_core.progress import Progress, Report, quietly
from model_core.recipe import Recipe
from model_core.schemes import Scheme
from model_core.texts import Text

_HIDDEN, _EPOCHS, _BATCH = 128, 8, 32


class _BiLSTM(nn.Module):
    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, _HIDDEN, bidirectional=True)
        self.out = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * _HIDDEN, outputs))

    def forward(self, sentences: list[Tensor]) -> Tensor:
        _, (last, _) = self.lstm(nn.utils.rnn.pack_sequence(sentences, enforce_sorted=False))
        return self.out(torch.cat([*last], 1))


def bilstm_outputs(
    encoder: Encoder,
    scheme: Scheme,
    examples: Examples,
    texts: Sequence[Text],
    *,
    contextual: bool,
    report: Report = quietly,
) -> Floats:
    """Static embeddings are the base's word table; contextual ones are its frozen layers'
    output."""
    base, cut = encoder.base, encoder.cut_for(0)
    tokens = base.tokenize([*examples.texts, *texts], Recipe.max_length)
    table = base.model.get_input_embeddings().weight.cpu()
    if contextual:
        encoder.remember(tokens, cut, report)

    def embedded(indices: Tensor) -> list[Tensor]:
        batch = [tokens[index] for index in indices]
        if contextual:
            return [each.states.float() for each in encoder.features(batch, cut)]
        return [nn.functional.layer_norm(table[each.ids], table.shape[1:]) for each in batch]

    torch.manual_seed(0)
    network, generator = _BiLSTM(table.shape[1], scheme.width), torch.Generator().manual_seed(0)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    targets = torch.tensor(scheme.targets(examples.values), dtype=torch.float32)
    lengths = torch.tensor([len(each.ids) for each in tokens[: len(examples)]])
    batches = [
        batch for _ in range(_EPOCHS) for batch in random_batches(lengths, _BATCH, generator)
    ]
    for step, batch in enumerate(batches):
        optimizer.zero_grad()
        losses(network(embedded(batch)), targets[batch]).mean().backward()
        optimizer.step()
        report(Progress("Training", step + 1, len(batches)))
    with torch.no_grad():
        parts = torch.arange(len(examples), len(tokens)).split(_BATCH)
        return outputs_of(torch.cat([network.eval()(embedded(part)) for part in parts])).numpy()
