"""The brief: one Markdown file that says what a campaign is for and what it may spend."""

from labhand.brief.issue import looks_like_brief, parse_issue
from labhand.brief.model import Brief, Budget, BudgetDefaults, Env, Guard, Metric, Resources
from labhand.brief.parsing import Reading, parse
from labhand.brief.space import Choices, Range, Search

__all__ = [
    "Brief",
    "Budget",
    "BudgetDefaults",
    "Choices",
    "Env",
    "Guard",
    "Metric",
    "Range",
    "Reading",
    "Resources",
    "Search",
    "looks_like_brief",
    "parse",
    "parse_issue",
]
