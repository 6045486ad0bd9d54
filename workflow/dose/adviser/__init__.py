"""Which method suits your data: by simulating at your setting, or from a finished study."""

from dose.adviser.advice import Advice
from dose.adviser.ask import advise

__all__ = ["Advice", "advise"]
