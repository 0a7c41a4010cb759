"""The lab's files: lab.yaml and clusters/NAME.yaml."""

from labhand.lab.model import Agent, Lab, Price

__all__ = ["Agent", "Lab", "Price"]
