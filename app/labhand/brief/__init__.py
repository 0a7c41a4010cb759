"""The brief: one Markdown file that says what a campaign is for and what it may spend."""

from labhand.brief.model import Brief, Budget, BudgetDefaults, Env, Guard, Metric, Resources
from labhand.brief.space import Choices, Range, Search

__all__ = ["Brief", "Budget", "BudgetDefaults", "Choices", "Env", "Guard", "Metric", "Range", "Resources", "Search"]
