"""Contrastive tuning: by polarity, as in Sentence-BERT (Reimers and Gurevych 2019), and for
retrieval with hard negatives, as in Fin-E5 (Tang and Yang 2025)."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from sentence_transformers.sentence_transformer import losses
from sentence_transformers.util import batch_to_device, mine_hard_negatives
from torch import Tensor

from model_core.arrays import Floats
from model_core.embeddings.encoders import Embedder, sentence_transformer
from model_core.embeddings.tasks import Passage
from model_core.errors import UserError
from model_core.neural.hardware import Hardware
from model_core.neural.training import random_batches
from model_core.progress import Progress, Report, quietly
from model_core.recipe import Recipe

POLARITY = Recipe(epochs=3, learning_rate=1e-4, batch_size=32, warmup=0.1)
RETRIEVAL = Recipe(epochs=3, learning_rate=1e-4, batch_size=8, warmup=0.1)  # passages in a batch
_TUNED_WIDTH = 384  # that those rates suit; a wider model needs a lower one
_QUERIES_A_PASSAGE = 8  # in one batch
_MIN_STEPS = 60


class Tuner:
    def __init__(self, base: Path, hardware: Hardware, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self.model = sentence_transformer(base, hardware)
        self.base, self.hardware, self.seed = base, hardware, seed

    def by_polarity(
        self,
        texts: Sequence[str],
        polarities: Floats,
        recipe: Recipe = POLARITY,
        report: Report = quietly,
    ) -> None:
        """Every two sentences of a batch are a pair, whose cosine should be 1 for the same
        sentiment, 0 where one is neutral, and -1 for opposites."""
        loss = losses.CosineSimilarityLoss(self.model)
        wanted = torch.tensor(polarities, dtype=torch.float32, device=self.hardware.device)
        lengths = torch.tensor([len(text) for text in texts])
        generator = torch.Generator().manual_seed(self.seed)

        def step(batch: Tensor) -> Tensor:
            vectors = self._embed([texts[index] for index in batch], "query")
            first, second = torch.triu_indices(len(batch), len(batch), 1)
            cosines = 1 - (wanted[batch[first]] - wanted[batch[second]]).abs()
            return loss.compute_loss_from_embeddings([vectors[first], vectors[second]], cosines)

        self._train(
            lambda: random_batches(lengths, recipe.batch_size, generator), step, recipe, report
        )

    def for_retrieval(
        self, pairs: Sequence[Passage], recipe: Recipe = RETRIEVAL, report: Report = quietly
    ) -> None:
        """A query must pick its passage from the batch's passages and their hard negatives. A
        passage is read once for all of its queries, since reading is most of the work."""
        loss, rng = losses.MultipleNegativesRankingLoss(self.model), random.Random(self.seed)
        negatives = self._mine(pairs, report)
        asked: dict[str, list[str]] = {}
        answers: dict[str, set[str]] = {}
        for each in pairs:
            asked.setdefault(each.text, []).append(each.query)
            answers.setdefault(each.query, set()).add(each.text)

        def epoch() -> Iterator[list[str]]:
            order = rng.sample(list(asked), len(asked))
            count = math.ceil(len(order) / recipe.batch_size)
            return (order[start::count] for start in range(count))

        def step(passages: list[str]) -> Tensor:
            own = [rng.sample(asked[p], min(len(asked[p]), _QUERIES_A_PASSAGE)) for p in passages]
            hard = [rng.choice(negatives[qs[0]]) for qs in own if qs[0] in negatives]
            texts = [*dict.fromkeys(passages + hard)]
            queries = self._embed([query for each in own for query in each], "query")
            documents = self._embed(texts, "document")
            indices = [(index, query) for index, each in enumerate(own) for query in each]
            terms = []
            for vector, (index, query) in zip(queries, indices, strict=True):
                wrong = [other for other, text in enumerate(texts) if text not in answers[query]]
                columns = [vector[None], documents[[index]], documents[wrong]]
                terms.append(loss.compute_loss_from_embeddings(columns, torch.empty(0)))
            return torch.stack(terms).mean()

        self._train(lambda: list(epoch()), step, recipe, report)

    def save(self, folder: Path) -> None:
        self.model.save(str(folder), create_model_card=False)

    def _mine(self, pairs: Sequence[Passage], report: Report) -> dict[str, list[str]]:
        """For each query, the passages that the untuned model most confuses with its own."""
        columns = {
            "query": [each.query for each in pairs],
            "document": [each.text for each in pairs],
        }
        # The miner can be neither watched nor stopped, so it is handed vectors that are ready.
        embedder = Embedder(self.base, self.hardware)
        ready = {
            role: dict(zip(texts, embedder.encode(texts, role, report), strict=True))
            for role, texts in columns.items()
        }
        stand_in = SimpleNamespace(
            device="cpu",
            similarity_fn_name=self.model.similarity_fn_name,
            similarity=self.model.similarity,
            similarity_pairwise=self.model.similarity_pairwise,
            encode_query=lambda texts, **_: np.array([ready["query"][text] for text in texts]),
            encode_document=lambda texts, **_: np.array(
                [ready["document"][text] for text in texts]
            ),
        )
        with redirect_stderr(StringIO()):
            mined = mine_hard_negatives(
                Dataset.from_dict(columns), stand_in, faiss_batch_size=512, verbose=False
            )
        found: dict[str, list[str]] = {}
        for row in mined:
            found.setdefault(row["query"], []).append(row["negative"])
        return found

    def _train(
        self,
        epoch: Callable[[], Sequence[Any]],
        step: Callable[[Any], Tensor],
        recipe: Recipe,
        report: Report,
    ) -> None:
        batches = list(epoch())
        for _ in range(1, max(recipe.epochs, min(_MIN_STEPS // len(batches), 10))):
            batches += epoch()
        narrowness = min(_TUNED_WIDTH / self.model.get_embedding_dimension(), 1)
        recipe = replace(recipe, learning_rate=recipe.learning_rate * narrowness**2)
        # The word table is half of a small model: left alone, it keeps the words never seen here.
        self.model.transformers_model.get_input_embeddings().requires_grad_(False)
        weights = [each for each in self.model.parameters() if each.requires_grad]
        optimizer = torch.optim.AdamW(weights, fused=True)
        self.model.eval()  # no dropout, which on a CPU costs a third of a step
        for done, batch in enumerate(batches):
            optimizer.param_groups[0]["lr"] = recipe.rate((done + 0.5) / len(batches))
            loss = step(batch)
            if not loss.isfinite():
                raise UserError("Tuning diverged. Try another base encoder.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimizer.step()
            optimizer.zero_grad()
            report(Progress("Tuning", done + 1, len(batches)))
        self.hardware.release()

    def _embed(self, texts: list[str], role: str) -> Tensor:
        features = self.model.preprocess(texts, prompt=self.model.prompts[role] or None)
        is_native = self.hardware.dtype == torch.bfloat16
        with torch.autocast(self.hardware.device.type, torch.bfloat16, enabled=is_native):
            found = self.model(batch_to_device(features, self.hardware.device))
        return found["sentence_embedding"].float()
