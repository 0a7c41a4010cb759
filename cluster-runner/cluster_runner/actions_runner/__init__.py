"""GitHub's self-hosted runner, installed and kept alive without root."""
