"""The REST API: one module for each resource, which registers its routes on import."""

import importlib
import pkgutil

from .routing import find_route

__all__ = ["find_route"]

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f".{module.name}", __name__)
