"""Files as people type them: text, YAML, quantities, and the problems found in them."""
