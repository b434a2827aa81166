"""What the views that search by meaning share: the encoder's download, and a finder to ask."""

from functools import partial
from pathlib import Path

from annotator.core.embeddings.similar import Finder
from annotator.gui.session import Session
from annotator.worker import downloads
from annotator.worker.server import Priority
from model_core.progress import Report


def finder(session: Session, report: Report, priority: Priority = Priority.USER) -> Finder:
    return Finder(session.project, session.runner(report, priority))


def download(session: Session) -> None:
    name = session.project.settings.search_encoder
    session.begin(
        "Downloading", partial(downloads.fetch, name), lambda _: session.encoder_changed.emit()
    )


def use_encoder(session: Session, name: str) -> None:
    session.use_encoder(name)
    session.tell(f"Search now uses {Path(name).name}.")
    download(session)


def invitation(session: Session) -> tuple[str, str, tuple[str, partial[None]]]:
    """For a placeholder, while the encoder is not on this machine."""
    advice = (
        f"This needs a sentence encoder, {session.project.settings.search_encoder}. It is "
        "downloaded once. Your text stays on this computer."
    )
    return "Find sentences by meaning", advice, ("Download the encoder", partial(download, session))
