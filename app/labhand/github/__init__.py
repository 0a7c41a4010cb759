"""GitHub as an adapter. Issues, comments and labels are inputs and views; only the record's branch is storage."""
