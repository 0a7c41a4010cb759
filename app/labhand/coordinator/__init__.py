"""The loop, one file for each effect, and the two hosts that run it: `terminal` and `service`."""
