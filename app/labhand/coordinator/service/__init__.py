"""The host for `labhand serve` and for an Actions shift: every campaign of a lab, steered from GitHub."""
