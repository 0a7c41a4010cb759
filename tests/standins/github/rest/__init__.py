"""The REST API: one module for each resource, which registers its routes on import."""

from . import apps, comments, issues, labels, people, pulls, reactions, repositories  # noqa: F401
from .routing import find_route

__all__ = ["find_route"]
