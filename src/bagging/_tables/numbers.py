"""Numbers as people write them: either decimal mark, thousands marks, any minus, and a unit."""

import re
import warnings

import polars as pl

from bagging._tables.cells import Decimal
from bagging._util.words import quoted

_FULL_WIDTH = "".join(map(chr, range(0xFF0B, 0xFF1A)))
_ODD = "\u2212\u2013\xa0\u202f\u2009\u2019" + _FULL_WIDTH
_PLAIN = "--   '+,-./0123456789"
_CURRENCIES = "$€£¥₩₹"
_NUMBER = r"[-+]?[\d.,' ]*\d"
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


def _pattern(mark: str, thousands: str) -> str:
    grouped = "|".join(rf"[1-9]\d{{0,2}}(?:[{t}]\d{{3}})+" for t in (thousands, " ", "'"))
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else ""
    return rf"^[-+]?(?:(?:\d+|{grouped}{lakhs})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"


def read(text: pl.Series, mark: Decimal, unit: str = "") -> pl.Series:
    """The numbers under this decimal mark; null where a value is no number with that mark."""
    point, thousands = ".," if mark == "point" else ",."
    text = text.str.replace_many(list(_ODD), list(_PLAIN))
    marked = text.str.contains(unit, literal=True).fill_null(False)
    if unit:
        text = text.str.replace(rf"^([-+(]?){re.escape(unit)} ?| ?{re.escape(unit)}(\)?)$", "${1}${2}")
    text = text.str.replace(r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$", "-${1}${2}")  # as accountants write -1
    digits = text.str.replace_many([thousands, " ", "'", point], ["", "", "", "."])
    numbers = digits.cast(pl.Float64, strict=False)
    fails = ~text.str.contains(_pattern(point, thousands)) & numbers.is_finite()
    if unit not in _CURRENCIES:
        fails |= ~marked & (numbers != 0)  # beside 5k or 12%, a bare 300 is on another scale
    numbers = numbers.set(fails.fill_null(False), None)
    return (numbers / 100).zip_with(marked, numbers) if unit == "%" else numbers


def proves_point(text: pl.Series) -> bool:
    """Whether one of the first of these plain numbers has a point that cannot separate thousands."""
    return any(v and "." in v and not _THOUSANDS_OR_DECIMALS.fullmatch(v) for v in text.head(64).to_list())


def find_sign(text: pl.Series) -> str:
    """The currency or percent sign that most values carry, or ""."""
    signs = text.str.extract(f"([{_CURRENCIES}%])").drop_nulls()
    return str(signs.mode().min()) if len(signs) > text.count() / 2 else ""


def find_unit(distinct: pl.Series) -> str:
    """The unit that most values carry, or "". Letters count only after many different numbers."""
    if sign := find_sign(distinct):
        return sign
    words = distinct.str.extract(rf"^{_NUMBER}\s?([\p{{L}}°][\p{{L}}°/²³]{{0,7}})$").drop_nulls()
    unit = str(words.mode().min())
    return unit if (words == unit).sum() > max(10, len(distinct) / 2) else ""


def check_scale(
    numbers: pl.Series, text: pl.Series, unit: str, fitted_unit: str, largest: float | None
) -> None:
    """Warn if a column has lost or gained its unit since fit, and refuse it if its scale seems another.

    A workbook holds 12% as 0.12 and exports it as 12%, so bare numbers are fractions. But people also write
    12 for 12%. The `largest` magnitude at fit tells which of the two a column of bare numbers holds.
    """
    changed = unit or fitted_unit
    if unit == fitted_unit or changed in _CURRENCIES or not numbers.abs().sum():
        return
    row = numbers.abs().arg_max() or 0
    top, before = abs(numbers[row]), f"numbers with {fitted_unit!r}" if fitted_unit else "bare numbers"
    held = f"Column {text.name!r} held {before} at fit, and now holds"
    if fitted_unit == "%" and top > (2 * largest if largest else 1):
        raise ValueError(f"{held} {quoted(text[row])}. Write {top:g}% or {top / 100:g} if it means that.")
    if unit == "%" and largest and largest > 1 and 100 * top <= 2 * largest:
        raise ValueError(
            f"{held} {quoted(text[row])}. Write it without the percent sign, on the scale of fit."
        )
    same = "0.25 and 25%" if changed == "%" else f"25 and 25 {changed}"
    warnings.warn(f"{held} {'percents' if unit else 'bare numbers'}. {same} are read as one.", stacklevel=2)
