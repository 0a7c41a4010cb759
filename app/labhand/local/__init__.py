"""What stands in for GitHub under `labhand run`: the issue and the pull request are files."""
