"""What is kept on disk: the journal, the lease, and all git work."""
