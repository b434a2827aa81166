"""A model on word counts: it stands in while there is no encoder, and serves as a baseline."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from model_core.examples import Examples, require_variety
from model_core.predictions import Predictions
from model_core.progress import Report, quietly
from model_core.schemes import Scheme
from model_core.texts import Text


class WordCounts:
    def __init__(self, scheme: Scheme, examples: Examples) -> None:
        require_variety(examples.values, scheme)
        self.scheme = scheme
        words = HashingVectorizer(
            ngram_range=(1, 2), n_features=2**16, alternate_sign=False, norm=None
        )
        classifier = LogisticRegression(alpha=0.1, class_weight="balanced")
        head = classifier if scheme.has_probabilities else Ridge()
        self.pipeline = make_pipeline(words, TfidfTransformer(sublinear_tf=True), head)
        self.pipeline.fit([text.text for text in examples.texts], examples.values)

    def read(self, texts: Sequence[Text], report: Report = quietly) -> Predictions:
        plain = [text.text for text in texts]
        outputs = np.zeros((len(texts), self.scheme.width))
        if self.scheme.has_probabilities:  # a class with no label yet keeps its column
            outputs[:, self.pipeline.classes_.astype(int)] = self.pipeline.predict_proba(plain)
        else:
            outputs[:, 0] = self.pipeline.predict(plain)
        vectors = HashingVectorizer(n_features=256).transform(plain).toarray()
        return Predictions(outputs[:, None], vectors, [False] * len(texts), is_neural=False)
