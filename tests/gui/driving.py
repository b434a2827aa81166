"""Driving the real window by its keys. The benchmarks use this too."""

import time

from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        pause(0.01)
    return result


def pause(seconds):
    """Not QTest.qWait, which holds the interpreter and starves every other thread."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.002)


def press(window, keys, modifier=Qt.KeyboardModifier.NoModifier):
    """Through the window system's path, so that shortcuts and focus behave as they really do."""
    for key in keys if isinstance(keys, str) else [keys]:
        QTest.keyClick(window.windowHandle(), key, modifier)


def activate(window):
    window.show()
    window.activateWindow()
    until(window.isActiveWindow)
