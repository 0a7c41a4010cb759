"""The lab's files: lab.yaml and clusters/NAME.yaml."""

from labhand.lab.loading import load
from labhand.lab.model import Agent, Lab, Price

__all__ = ["Agent", "Lab", "Price", "load"]
