"""A model on word counts: it stands in while there is no encoder, and serves as a baseline."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from model_core.examples import Examples, require_variety
from model_core.progress import Report, quietly
from model_core.reading import Reading
from model_core.schemes import Scheme
from model_core.texts import Text


class WordCounts:
    def __init__(self, scheme: Scheme, examples: Examples) -> None:
        require_variety(examples.values, scheme)
        self.scheme = scheme
        words = HashingVectorizer(
            ngram_range=(1, 2), n_features=2**16, alternate_sign=False, norm=None
        )
        head = Ridge() if scheme.continuous else LogisticRegression(C=10, class_weight="balanced")
        self.pipeline = make_pipeline(words, TfidfTransformer(sublinear_tf=True), head)
        labels = examples.values if scheme.continuous else scheme.bands(examples.values)
        self.pipeline.fit([text.text for text in examples.texts], labels)

    def read(self, texts: Sequence[Text], report: Report = quietly) -> Reading:
        plain = [text.text for text in texts]
        outputs = np.zeros((len(texts), self.scheme.width))
        if self.scheme.continuous:
            outputs[:, 0] = self.pipeline.predict(plain)
        else:  # a class with no label yet keeps its column
            outputs[:, self.pipeline.classes_] = self.pipeline.predict_proba(plain)
        vectors = HashingVectorizer(n_features=256).transform(plain).toarray()
        return Reading(outputs[:, None], vectors, [False] * len(texts), is_neural=False)
