"""Slicer's `qt` module, imitated over PySide6. It refuses what PythonQt refuses.

A Qt property is an attribute that hides its getter, a Qt object takes no new attribute, and a slot is
given as many of the signal's arguments as it has parameters, even those with defaults.
"""

import inspect
from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets


def wrap(value):
    if isinstance(value, QtCore.QObject):
        return Wrapper(value)
    return tuple(map(wrap, value)) if isinstance(value, list) else value


def unwrap(value):
    return value.native if isinstance(value, Wrapper) else value


def _forward(function):
    return lambda *arguments: wrap(function(*map(unwrap, arguments)))  # PythonQt takes no keywords.


class _Signal:
    def __init__(self, signal, name):
        self._signal = signal[bool] if name == "clicked" else signal

    def connect(self, slot):
        counted = inspect.isfunction(slot) or inspect.ismethod(slot)
        counted = counted and not slot.__code__.co_flags & inspect.CO_VARARGS
        count = slot.__code__.co_argcount - inspect.ismethod(slot) if counted else None
        self._signal.connect(lambda *arguments: slot(*map(wrap, arguments[:count])))


class Wrapper:
    def __init__(self, native):
        vars(self)["native"] = native

    def __getattr__(self, name):
        if self.native.metaObject().indexOfProperty(name) >= 0:
            return wrap(self.native.property(name))
        found = getattr(self.native, name)
        if isinstance(found, QtCore.SignalInstance):
            return _Signal(found, name)
        return _forward(found) if callable(found) else found

    def __setattr__(self, name, value):
        if self.native.metaObject().indexOfProperty(name) < 0:
            raise AttributeError(f"{name!r} does not exist, and C++ objects take no new attributes")
        if not self.native.setProperty(name, unwrap(value)):
            raise AttributeError(f"property {name!r} does not accept {value!r}")

    def __eq__(self, other):
        return self.native is unwrap(other)

    def __hash__(self):
        return hash(self.native)


class WrappedClass:
    def __init__(self, native):
        self._native = native

    def __call__(self, *arguments):
        return _forward(self._native)(*arguments)

    def __getattr__(self, name):
        found = getattr(self._native, name)
        return _forward(found) if inspect.isroutine(found) else found


def _lookup(name):
    for home in (QtWidgets, QtGui, QtCore):
        if name.startswith("Q") and hasattr(home, name):
            found = getattr(home, name)
            return WrappedClass(found) if issubclass(found, QtCore.QObject) else found
    raise AttributeError(name)


qt = ModuleType("qt")
qt.__getattr__ = _lookup
