"""Arrays as short text. `report/explorer/atlas.js` reads it back."""

import base64
import zlib

import numpy as np

Packed = dict[str, str]

_MISSING = 999  # in place of a count of decimals
_MOST_DIGITS = 8  # that fit a 32-bit integer with room for an interval


def integers(values: np.ndarray) -> Packed:
    """Flattened column by column, so that like stands beside like and compresses well."""
    data = np.asarray(values).astype("<i4").tobytes("F")
    return {"deflated": base64.b64encode(zlib.compress(data, 4)).decode("ascii")}


def numbers(values: np.ndarray, digits: int) -> dict[str, Packed]:
    """To so many significant digits. No digit before the point is lost, if they all fit."""
    whole = np.minimum(_decimals(values, _MOST_DIGITS), 0)
    decimals = np.where(values == np.rint(values), whole, _decimals(values, digits).clip(whole))
    known = np.isfinite(values)
    return {
        "decimals": integers(np.where(known, decimals, _MISSING)),
        "digits": integers(_scaled(values, decimals, known)),
    }


def intervals(value: np.ndarray, low: np.ndarray, high: np.ndarray) -> dict[str, Packed]:
    """Rounded where half the interval has two digits. With no width, the value keeps four."""
    known = np.isfinite(value + low + high)
    decimals = np.where(high > low, _decimals((high - low) / 2, 2), _decimals(value, 4))
    decimals = np.minimum(decimals, _decimals(np.maximum(abs(low), abs(high)), _MOST_DIGITS))
    digits, lower, upper = (_scaled(each, decimals, known) for each in (value, low, high))
    return {
        "decimals": integers(np.where(known, decimals, _MISSING)),
        "digits": integers(digits),
        "below": integers(digits - lower),
        "above": integers(upper - digits),
    }


def _decimals(values: np.ndarray, digits: int) -> np.ndarray:
    """The decimal place of each value's last digit."""
    sized = np.isfinite(values) & (values != 0)
    first = np.floor(np.log10(abs(values), out=np.zeros(values.shape), where=sized))
    return np.where(sized, np.minimum(digits - 1 - first, 300), 0)


def _scaled(values: np.ndarray, decimals: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.rint(np.where(known, values, 0) * 10.0**decimals)
