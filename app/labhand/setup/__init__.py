"""Getting started."""
