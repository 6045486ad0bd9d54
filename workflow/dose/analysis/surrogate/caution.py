"""What makes the likeliest Gaussian process less sure of itself.

The likelihood tunes a kernel to the average point, and to the luck of the data. Its own intervals
are then too narrow just where a map is hard. benchmarks/surrogate.py is the judge of these numbers.
"""

from dataclasses import replace

import numpy as np

from dose.analysis.averages import ratio
from dose.analysis.surrogate.kernel import Kernel, Places
from dose.analysis.surrogate.likelihood import LEAST_NOISE, Points

_WIDER = 1.5  # times the likeliest amplitude
_HIDDEN = 0.7  # an amplitude that the noise could hide, in units of the noise
_TOWARDS_ENDS = 0.4  # in the log amplitude, from a range's middle to its ends: few points see them
_LEAST_RATE = 1.0  # so that no factor is taken to be idle
_FAINT_RATE = 4.5  # a surface that is no larger than the noise cannot show that it is smooth
_RATE_PER_SLOPE = 2.0  # where the amplitude changes fast, so may the surface
_SHARP = 0.3  # a flattening of this many errors is rare on a smooth surface
_MOST_WIDENED = 3


class CautiousPrior:
    """Larger and rougher than the likeliest kernel."""

    def __init__(self, likeliest: Kernel, data: Points) -> None:
        amplitude, sd = likeliest.sizes(Places.whole(data.places))
        self.replicates, self.mean_noise = data.counts.mean(), np.mean(sd**2)
        signal = np.hypot(_WIDER * np.mean(amplitude * np.sqrt(data.counts)) / sd.mean(), _HIDDEN)
        # A Matern 3/2 surface's fine detail grows as its amplitude times its rate to the 3/2.
        axes = len(likeliest.axes)
        least = max(_LEAST_RATE / axes**0.5, _FAINT_RATE / signal ** (2 / 3) / axes**0.75)
        steepness = np.array([abs(slopes[:, 0]).sum() for slopes in likeliest.slopes])
        rates = np.maximum(np.hypot(likeliest.rates, least), _RATE_PER_SLOPE * steepness)
        bowl = np.array([[0, 0], [_TOWARDS_ENDS, 0]])
        slopes = [
            own if axis.names else own + bowl
            for axis, own in zip(likeliest.axes, likeliest.slopes, strict=True)
        ]
        self.kernel = replace(likeliest, rates=rates, slopes=slopes)

    def sizes(self, *parts: Places) -> tuple[np.ndarray, np.ndarray]:
        """As `Kernel.sizes`."""
        amplitude, sd = self.kernel.sizes(*parts)
        noise = sd**2 + LEAST_NOISE * self.mean_noise
        hidden = _HIDDEN**2 / self.replicates * noise
        return np.sqrt((_WIDER * amplitude) ** 2 + hidden), np.sqrt(noise)


def widened(variance: np.ndarray, flattened: np.ndarray) -> np.ndarray:
    """Standard errors, wider at creases and steps.

    `flattened` is what a second smoothing would take from the estimate. Where that is large, the
    first took much from the truth.
    """
    variance = variance.clip(0)
    factor = np.hypot(1, np.nan_to_num(ratio((flattened / _SHARP) ** 2, variance)))
    return np.sqrt(variance) * np.minimum(factor, _MOST_WIDENED)


def reined(mean: np.ndarray, se: np.ndarray, seen: tuple[float, float]) -> np.ndarray:
    """A steep surface overshoots in a corner. It is drawn towards the values seen, by one error."""
    return mean.clip(*seen).clip(mean - se, mean + se)
