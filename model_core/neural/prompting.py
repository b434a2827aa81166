"""A frozen encoder's state at a prompt's blank (as in PET, Schick and Schütze 2021)."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import torch
from torch import Tensor

from model_core import prompts
from model_core.arrays import Floats
from model_core.errors import UserError
from model_core.neural.base import Tokens
from model_core.neural.encoder import Encoder
from model_core.progress import Report, quietly
from model_core.texts import Text

_TEXT_TOKENS = 96


class PromptReader:
    """Reads each text once. Its features are kept here, and in the encoder's store."""

    def __init__(self, encoder: Encoder, prompt: str) -> None:
        if encoder.base.tokenizer.mask_token is None:
            raise UserError(f"The model in {encoder.base.folder} has no mask token to prompt with.")
        self.encoder, self.prompt = encoder, prompt
        self._width = 3 * encoder.base.config.hidden_size
        self._known: dict[Text, Floats] = {}

    def features(self, texts: Sequence[Text], report: Report = quietly) -> Floats:
        """[n, 3H]: the blank at the last layer and two below it, and the mean token there."""
        self.read(texts, report)
        rows = [self._known[text] for text in texts]
        return np.array(rows, np.float32).reshape(len(texts), self._width)

    def read(self, texts: Sequence[Text], report: Report = quietly) -> None:
        store, unread = self.encoder.store, []
        for text in dict.fromkeys(text for text in texts if text not in self._known):
            data = store.get(self._key(text))
            if data and len(data) == 2 * self._width:
                self._known[text] = np.frombuffer(data, np.float16).astype(np.float32)
            else:
                unread.append(text)
        tokens = self._tokenize(unread)
        for indices, found in self.encoder.in_batches(tokens, self._read, "Reading", report):
            for index, row in zip(indices, found.cpu().half().numpy(), strict=True):
                store[self._key(unread[index])] = row.tobytes()
                self._known[unread[index]] = row.astype(np.float32)

    def _tokenize(self, texts: Sequence[Text]) -> list[Tokens]:
        """The text is cut, and never the prompt after it."""
        base = self.encoder.base
        pairs = [prompts.filled(self.prompt, text, base.tokenizer.mask_token) for text in texts]
        sentences = base.tokenize([Text(sentence) for sentence, _ in pairs], _TEXT_TOKENS)
        endings = base.tokenize([Text(ending) for _, ending in pairs], 512 - _TEXT_TOKENS)
        return [
            Tokens(sentence.ids[:-1] + ending.ids[1:], [], sentence.cut_short)  # one start, one end
            for sentence, ending in zip(sentences, endings, strict=True)
        ]

    def _read(self, batch: list[Tokens]) -> Tensor:
        base = self.encoder.base
        states, packing = self.encoder.through(batch, max(base.depth - 2, 0))
        from_end = [each.ids[::-1].index(base.tokenizer.mask_token_id) + 1 for each in batch]
        offsets = torch.tensor(packing.lengths) - torch.tensor(from_end)
        blanks = packing.starts + offsets.to(states.device)
        lower = states[blanks], packing.mean(states)
        for index in range(max(base.depth - 2, 0), base.depth):
            states = self.encoder.layer(index)(states, packing)
        return torch.cat([states[blanks], *lower], 1)

    def _key(self, text: Text) -> str:
        identity = self.encoder.fingerprint, self.prompt, text
        return blake2b(repr(identity).encode(), digest_size=16).hexdigest()
