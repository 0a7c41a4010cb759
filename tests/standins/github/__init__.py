"""A strict stand-in for GitHub on loopback: REST, a little GraphQL, and git over HTTP with real bare repositories.

A request goes server -> dispatch -> rest/, graph/ or git_http. Those only translate: the rules are in `access`,
`threads`, `pulls` and their neighbours, so that REST and GraphQL cannot disagree. Tests start from `hub`.
"""

from .hub import GitHubStandIn

__all__ = ["GitHubStandIn"]
