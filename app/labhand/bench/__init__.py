"""The benchmark of harnesses and models."""
