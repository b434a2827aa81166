"""FinLabel from a notebook or a script: label, train, evaluate, score and export.

>>> with finlabel.create("calls") as project:
...     project.add(frame)
...     project.train()
...     scored = project.predict(frame)
"""

from annotator import __version__
from annotator.api.model import Model, load_model
from annotator.api.notices import FinLabelWarning
from annotator.api.project import Project, create, open
from model_core.errors import UserError

__all__ = [
    "FinLabelWarning",
    "Model",
    "Project",
    "UserError",
    "__version__",
    "create",
    "load_model",
    "open",
]
