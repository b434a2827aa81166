"""Colours and type sizes, light and dark."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from annotator import assets
from annotator.gui import preferences


@dataclass(frozen=True)
class Colors:
    window: str
    surface: str
    hover: str
    line: str
    edge: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_text: str
    soft: str
    alert: str
    problem: str
    # Orange and blue stay apart in every common form of colour blindness (Okabe and Ito).
    negative: str
    neutral: str
    positive: str


LIGHT = Colors(
    *("#f5f6f7", "#ffffff", "#eceef1", "#e1e4e8", "#c6cbd2", "#1b1f24", "#59626e", "#868f9a"),
    *("#0f766e", "#0b5f59", "#dff0ee", "#fcf0d9", "#b3261e", "#d55e00", "#959da7", "#0072b2"),
)
DARK = Colors(
    *("#16191d", "#1f2328", "#2a2f36", "#30353d", "#474e58", "#e6e9ed", "#a3acb7", "#79828d"),
    *("#15897f", "#6fd6ca", "#193a39", "#40351c", "#ff9a90", "#f08a3c", "#79828d", "#56b4e9"),
)


class _State(QObject):
    changed = Signal()
    colors = LIGHT
    scale = 1.0  # of the text, against the size that widths are given for


state = _State()


def color(name: str) -> QColor:
    return QColor(getattr(state.colors, name))


def tone(polarity: float) -> QColor:
    """From the negative colour at -1, through the neutral one, to the positive at 1."""
    return blend(
        color("neutral"), color("positive" if polarity > 0 else "negative"), min(abs(polarity), 1)
    )


def tint(polarity: float) -> QColor:
    """A background that keeps text readable, and fades to nothing at 0."""
    strength = 0.45 * min(abs(polarity), 1)
    return blend(color("surface"), color("positive" if polarity > 0 else "negative"), strength)


def blend(start: QColor, end: QColor, share: float) -> QColor:
    channels = (QColor.redF, QColor.greenF, QColor.blueF)
    return QColor.fromRgbF(*(part(start) + (part(end) - part(start)) * share for part in channels))


def apply() -> None:
    """By the user's preference, or else the system's."""
    for _ in _restyling():
        pass


def change() -> None:
    """As `apply`, for an open window, which goes on answering between the steps."""
    windows = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    steps = _restyling()

    def step() -> None:
        is_unfinished = next(steps, False)
        for window in filter(isValid, windows):
            window.setUpdatesEnabled(not is_unfinished)  # or it would flash up unstyled
        if is_unfinished:
            QTimer.singleShot(5, step)

    step()


def _restyling() -> Iterator[bool]:
    """Each step visits every widget."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    wanted = preferences.get("theme", "system")
    is_dark = wanted == "dark" or (
        wanted == "system" and app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    )
    state.colors = DARK if is_dark else LIGHT
    font = QFont(_system_font())
    size = max(font.pointSizeF(), 10) + preferences.get("text_size", 0)
    font.setPointSizeF(size)
    state.scale = size / (size - preferences.get("text_size", 0))
    app.setStyleSheet("")  # replacing one sheet with another takes five times as long
    yield True
    app.setFont(font)
    app.setPalette(_palette())
    yield True
    sizes = {
        "passage": size * 1.15,
        "title": size * 1.5,
        "sentence": size * 1.9,
        "hero": size * 2.4,
    }
    names = asdict(state.colors) | {name: round(value) for name, value in sizes.items()}
    app.setStyleSheet(
        Template(assets.text("style.qss")).substitute(names, assets=assets.path("").as_posix())
    )
    yield True
    state.changed.emit()
    yield True


@cache
def _system_font() -> QFont:
    return QApplication.font()


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(color("surface"), color("window"))
    for name, roles in {
        "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "surface": (role.Base, role.Button, role.ToolTipBase),
        "window": (role.Window, role.AlternateBase),
        "faint": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Accent, role.Link),
    }.items():
        for each in roles:
            palette.setColor(each, color(name))
    palette.setColor(role.HighlightedText, QColor("white"))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, color("faint"))
    return palette
