"""Agents: what a role is told, the tools it acts through, and the harness and gateway that run its turn."""
