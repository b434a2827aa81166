"""The quick learner's head: a linear classifier on frozen features, refitted after every label.

It is ridge regression in its dual form, which is as accurate here as logistic regression, and gives
each label's leave-one-out prediction for nothing. Those calibrate it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from model_core.arrays import Floats, Ints
from model_core.schemes import Scheme
from model_core.texts import Text

_PENALTY, _INTERCEPT = 1.0, 0.3  # for features of about unit length
_CLASS_BALANCE = 0.5  # a label weighs its class's frequency to the power of minus this
_WORD_SHARE = 0.5  # of word counts, beside the states. They answer what the prompt does not ask.
_SHARPNESSES = np.geomspace(0.5, 30, 40)
_WORDS = HashingVectorizer(ngram_range=(1, 2), n_features=2**16, alternate_sign=False, norm=None)


class HeadInputs(NamedTuple):
    """Some sentences, as a head reads them."""

    states: Floats  # [n, features]
    words: Any  # sparse counts, [n, words]

    @classmethod
    def of(cls, states: Floats, texts: Sequence[Text] | None = None) -> "HeadInputs":
        """Without `texts`, the head has the states alone."""
        plain = [each.text for each in texts] if texts else [""] * len(states)
        return cls(states, _WORDS.transform([*plain, ""])[:-1])  # it refuses an empty list

    def part(self, rows: slice) -> "HeadInputs":
        return HeadInputs(self.states[rows], self.words[rows])


class QuickHead:
    def __init__(self, scheme: Scheme, values: Floats, inputs: HeadInputs) -> None:
        """The first `inputs` have the labels' `values`. The rest, from the pool, set the scale."""
        self._scheme, self._values = scheme, values
        self._center = inputs.states.mean(0)
        self._scale = (inputs.states.std(0) + 1e-3) * inputs.states.shape[1] ** 0.5
        self._rarity = TfidfTransformer(sublinear_tf=True).fit(inputs.words)
        self._labeled = states, words = self._scaled(inputs.part(slice(len(values))))
        self._kernel = states @ states.T + (words @ words.T).toarray() + _INTERCEPT
        self._duals, held_out = self._solve(np.arange(len(values)))
        # Temperature scaling (Guo et al. 2017), on predictions that were made without their label.
        right = scheme.targets(values)
        self.held_out_accuracy = float((held_out.argmax(1) == values).mean())
        self._sharpness = max(
            _SHARPNESSES, key=lambda each: (log_softmax(each * held_out, 1) * right).sum()
        )

    def probabilities(self, inputs: HeadInputs) -> Floats:
        return softmax(self._sharpness * self._outputs(self._scaled(inputs), self._duals), 1)

    def lead_over_halves(self, pool: HeadInputs) -> float:
        """How much more of the `pool` it expects to get right than it would with half the
        labels."""
        probabilities, scaled = self.probabilities(pool), self._scaled(pool)
        by_class, leads = self._values.argsort(kind="stable"), []
        for half in (by_class[::2], by_class[1::2]):
            duals = np.zeros_like(self._duals)
            duals[half], _ = self._solve(half)
            said = self._outputs(scaled, duals).argmax(1)
            leads.append(probabilities.max(1) - probabilities[np.arange(len(said)), said])
        return float(np.mean(leads))

    def _scaled(self, inputs: HeadInputs) -> HeadInputs:
        states = (inputs.states - self._center) / self._scale
        words = self._rarity.transform(inputs.words) if len(states) else inputs.words
        return HeadInputs(states, words * _WORD_SHARE**0.5)

    def _solve(self, rows: Ints) -> tuple[Floats, Floats]:
        """From these labels alone: each one's dual weights, and its leave-one-out outputs."""
        values = self._values[rows]
        targets = self._scheme.targets(values) - 1 / self._scheme.width
        weights = self._scheme.frequencies(values) ** -_CLASS_BALANCE
        penalties = np.diag(_PENALTY * weights.mean() / weights)
        inverse = np.linalg.inv(self._kernel[np.ix_(rows, rows)] + penalties)
        duals = inverse @ targets
        return duals, targets - duals / inverse.diagonal()[:, None]

    def _outputs(self, scaled: HeadInputs, duals: Floats) -> Floats:
        states, words = self._labeled
        by_states = scaled.states @ (states.T @ duals.astype(states.dtype))
        outputs: Floats = by_states + scaled.words @ (words.T @ duals) + _INTERCEPT * duals.sum(0)
        return outputs


def lead(teacher: Floats, pupil: Floats) -> float:
    """In expected accuracy, from two calibrated heads' probabilities on one pool. Their accuracy on
    the labels would mislead, since those were picked for being hard for the teacher."""
    # A teacher that always gives the commonest class would only teach the rare ones away.
    to_beat = max(pupil.max(1).mean(), teacher.mean(0).max())
    return float(teacher.max(1).mean() - to_beat)
