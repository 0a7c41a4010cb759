"""Experiments in, certified results out."""
