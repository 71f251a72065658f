"""Numbers as people write them: either decimal mark, thousands marks, any minus, and a unit."""

import re

import polars as pl

from bagging._tables.cells import Decimal

_FULL_WIDTH = "".join(map(chr, range(0xFF0B, 0xFF1A)))
_ODD = "\u2212\u2013\xa0\u202f\u2009\u2019" + _FULL_WIDTH
_PLAIN = "--   '+,-./0123456789"
_CURRENCIES = "$€£¥₩₹"
_NUMBER = r"[-+]?[\d.,' ]*\d"
THOUSANDS_OR_DECIMALS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"


def _pattern(mark: str, thousands: str) -> str:
    grouped = "|".join(rf"[1-9]\d{{0,2}}(?:[{t}]\d{{3}})+" for t in (thousands, " ", "'"))
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else ""
    return rf"^[-+]?(?:(?:\d+|{grouped}{lakhs})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"


def readings(text: pl.Series, unit: str) -> dict[Decimal, pl.Series]:
    """The numbers under each decimal mark; null where a value is no number with that mark."""
    text = text.str.replace_many(list(_ODD), list(_PLAIN))
    marked = text.str.contains(unit, literal=True).fill_null(False)
    if unit:
        text = text.str.replace(rf"^([-+(]?){re.escape(unit)} ?| ?{re.escape(unit)}(\)?)$", "${1}${2}")
    text = text.str.replace(r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$", "-${1}${2}")  # as accountants write -1

    def read(mark: str, thousands: str) -> pl.Series:
        digits = text.str.replace_many([thousands, " ", "'", mark], ["", "", "", "."])
        numbers = digits.cast(pl.Float64, strict=False)
        fails = ~text.str.contains(_pattern(mark, thousands))
        if unit not in _CURRENCIES and marked.any():
            fails |= ~marked & (numbers != 0)  # beside 5k or 12%, a bare 300 is on another scale
        numbers = numbers.set(fails.fill_null(False), None)
        return (numbers / 100).zip_with(marked, numbers) if unit == "%" else numbers

    return {"point": read(".", ","), "comma": read(",", ".")}


def find_unit(distinct: pl.Series) -> str:
    """The unit that most values carry, or "". Letters count only after many different numbers."""
    signs = distinct.str.extract(f"([{_CURRENCIES}%])").drop_nulls()
    if len(signs) > len(distinct) / 2:
        return str(signs.mode().min())
    words = distinct.str.extract(rf"^{_NUMBER}\s?([\p{{L}}°][\p{{L}}°/²³]{{0,7}})$").drop_nulls()
    unit = str(words.mode().min())
    return unit if (words == unit).sum() > max(10, len(distinct) / 2) else ""
