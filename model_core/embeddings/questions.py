"""Questions for passages that have none, written by a local instruction model: first a persona for
the passage, then what that person would ask (Tang and Yang 2025)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from model_core import hub
from model_core.embeddings.tasks import Passage
from model_core.errors import UserError
from model_core.neural.hardware import Hardware
from model_core.progress import Progress, Report, quietly

_PERSONA = "Text: {text}\n\nWhich professional would most need this text? Give only a job title."
_QUESTION = (
    "Text: {text}\n\nWrite one short question that a {persona} would ask, and that this text "
    "answers. Give only the question."
)
_SHOWN = 900  # characters of a passage
_BATCH = 8


def write_questions(
    folder: Path, texts: Sequence[str], hardware: Hardware, report: Report = quietly
) -> list[Passage]:
    """In any order, and without the passages that got no usable question."""
    writer, ordered, found = _Writer(folder, hardware), sorted(texts, key=len), list[Passage]()
    for start in range(0, len(ordered), _BATCH):
        report(Progress("Writing questions", start, len(ordered)))
        batch = ordered[start : start + _BATCH]
        titles = writer.answer([_PERSONA.format(text=text[:_SHOWN]) for text in batch], 10)
        personas = [title.strip(" .") or "financial analyst" for title in titles]
        report(Progress("Writing questions", start + len(batch) / 2, len(ordered)))
        prompts = [
            _QUESTION.format(text=text[:_SHOWN], persona=persona)
            for text, persona in zip(batch, personas, strict=True)
        ]
        found += map(Passage, batch, writer.answer(prompts, 36), personas)
    return [each for each in found if len(each.query.split()) > 2]


class _Writer:
    """A chat model, or an encoder and decoder such as Flan-T5."""

    def __init__(self, folder: Path, hardware: Hardware) -> None:
        hub.require_model_files(folder)
        transformers.logging.disable_progress_bar()
        try:
            self.is_chat = not transformers.AutoConfig.from_pretrained(folder).is_encoder_decoder
            auto = (
                transformers.AutoModelForCausalLM
                if self.is_chat
                else transformers.AutoModelForSeq2SeqLM
            )
            side = "left" if self.is_chat else "right"
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side=side)
            if self.is_chat and not self.tokenizer.chat_template:
                raise ValueError("it has no chat template")
            self.model: Any = auto.from_pretrained(folder, dtype=hardware.dtype).to(hardware.device)
        except Exception as error:  # each architecture has error types of its own
            raise UserError(f"The model in {folder} cannot follow instructions: {error}") from error
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token

    @torch.no_grad()
    def answer(self, prompts: list[str], most_tokens: int) -> list[str]:
        """The first line of each answer."""
        if self.is_chat:
            chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
            prompts = self.tokenizer.apply_chat_template(
                chats, add_generation_prompt=True, tokenize=False
            )
        given = self.tokenizer(
            prompts, padding=True, add_special_tokens=not self.is_chat, return_tensors="pt"
        ).to(self.model.device)
        written = self.model.generate(
            given["input_ids"],
            attention_mask=given["attention_mask"],
            max_new_tokens=most_tokens,
            do_sample=False,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        skipped = given["input_ids"].shape[1] if self.is_chat else 0
        answers = self.tokenizer.batch_decode(written[:, skipped:], skip_special_tokens=True)
        return [answer.strip().partition("\n")[0].strip('"* ') for answer in answers]
