"""The quick learner's head: a linear classifier on frozen features, refitted after every label.

It is ridge regression in its dual form, which is as accurate here as logistic regression, and gives
each label's leave-one-out prediction for nothing. Those calibrate it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from model_core.arrays import Floats
from model_core.examples import Examples
from model_core.schemes import Scheme

_PENALTY, _INTERCEPT = 1.0, 0.3  # for features of about unit length
_SHARPNESSES = np.geomspace(0.5, 30, 40)
_HELPFUL = 0.02  # the lead in expected accuracy that makes one learner worth learning from


class QuickHead(NamedTuple):
    weight: Floats  # [features, width]
    bias: Floats

    @classmethod
    def fit(cls, scheme: Scheme, labels: Examples, features: Floats, pool: Floats) -> "QuickHead":
        """`features` are the labels', [n, features]. The `pool`'s only set their scale."""
        sample = np.concatenate([features, pool])
        center = sample.mean(0)
        scale = (sample.std(0) + 1e-3) * sample.shape[1] ** 0.5
        standard = (features - center) / scale
        right = scheme.targets(labels.values)
        targets = right - 1 / scheme.width

        inverse = np.linalg.inv(standard @ standard.T + _INTERCEPT + _PENALTY * np.eye(len(right)))
        duals = inverse @ targets
        held_out = targets - duals / inverse.diagonal()[:, None]
        # Temperature scaling (Guo et al. 2017), on predictions that were made without their label.
        sharpness = max(_SHARPNESSES, key=lambda s: (log_softmax(s * held_out, 1) * right).sum())

        weight = (standard.T @ duals.astype(standard.dtype)) / scale[:, None]
        bias = _INTERCEPT * duals.sum(0) - center @ weight
        return cls(weight * float(sharpness), bias * sharpness)

    def probabilities(self, features: Floats) -> Floats:
        return softmax(features @ self.weight + self.bias, 1)


def is_worth_learning_from(teacher: Floats, pupil: Floats) -> bool:
    """From two calibrated heads' probabilities on one pool. Their accuracy on the labels would
    mislead, since those were picked for being hard for the teacher."""
    # A teacher that always gives the commonest class would only teach the rare ones away.
    to_beat = max(pupil.max(1).mean(), teacher.mean(0).max())
    return bool(teacher.max(1).mean() > to_beat + _HELPFUL)
