"""Events, and the fold that turns them into a campaign's state. No I/O."""
