"""A sample project. Its sentences, about fictional companies, are model-written and model-
labelled."""

from contextlib import closing
from pathlib import Path

from annotator import assets
from annotator.core.project.project import Project, is_project
from annotator.core.transfer.importing import import_files
from annotator.files import published
from annotator.formats.sources import Source

NOTICE = (
    "Demo: the companies are fictional. A language model wrote these sentences and gave the "
    "labels that came with them."
)
_FILES = ("demo-model-labelled.csv", "demo-model-relabelled.csv")


def open_at(folder: Path, model: str | None = None) -> Project:
    """The demo, as it was last left."""
    if not is_project(folder):
        with published(folder) as draft, closing(Project.create(draft, model=model)) as project:
            import_files(project, [Source(str(assets.path(name))) for name in _FILES])
            project.share(notice=NOTICE)
    return Project(folder)
