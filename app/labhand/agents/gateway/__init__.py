"""The model gateway: it holds the key, enforces the budget and counts what each request used."""
