"""DOSE: simulation studies as designed experiments."""

__version__ = "0.1.1"
