"""The shape that every dialog has: its content, a line for what is wrong, and two buttons."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QWidget

from annotator.errors import explained
from annotator.gui.qt import having
from annotator.gui.tasks import Tasks
from annotator.gui.widgets.controls import label, styled
from annotator.gui.widgets.layouts import LayoutItem, column
from model_core.errors import UserError


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, action: str | None, width: int = 520) -> None:
        """`action` names the button that does it; with None there is only Close."""
        super().__init__(parent)
        having(self, windowTitle=title, minimumWidth=width)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._tasks = Tasks(self._refuse_with)
        self.problem = label(role="problem", wrap=True)
        self.buttons = QDialogButtonBox()
        self.buttons.accepted.connect(self._try)
        self.buttons.rejected.connect(self.reject)
        roles = QDialogButtonBox.ButtonRole
        self.go = styled(self.buttons.addButton(action or "Close", roles.AcceptRole), "primary")
        self.go.setDefault(True)
        if action:
            self.buttons.addButton("Cancel", roles.RejectRole)

    def lay_out(self, *items: LayoutItem) -> None:
        self.setLayout(column(*items, self.problem, self.buttons, spacing=12, margin=18))
        self.complain("")

    def complain(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))

    def perform(self) -> None:
        """Raise a `UserError` to keep the dialog open with its message. It also stays open for as
        long as it is disabled."""

    def finish_with[T](self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """For a `perform` that takes a while. The dialog stays open until that has worked."""

        def done(result: T) -> None:
            then(result)
            self.accept()

        self.setEnabled(False)
        self._tasks.start(lambda _: work(), done).ended.connect(lambda: self.setEnabled(True))

    def reject(self) -> None:
        if self.isEnabled():
            super().reject()

    def _try(self) -> None:
        try:
            self.perform()
        except (UserError, OSError) as error:
            self._refuse_with(explained(error))
        else:
            if self.isEnabled():
                self.accept()

    def _refuse_with(self, error: BaseException) -> None:
        if not isinstance(error, UserError | OSError):
            raise error
        self.complain(str(error))


def message(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Close, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box
