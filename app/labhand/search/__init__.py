"""The search crew's adapter: Optuna picks parameters, which are written into a file or onto the command."""
