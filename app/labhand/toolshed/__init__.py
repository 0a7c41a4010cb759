"""What a lab lets agents use: tools, data sets and knowledge sources."""
