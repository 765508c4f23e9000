"""Checked values for options."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

AddCommand = Callable[..., ArgumentParser]


def whole(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f'"{text}" is not a whole number of {least} or more')
        return int(text)

    return parse


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f'"{text}" is not a number')


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise ArgumentTypeError(f"{text} is not above 0")
    return value


def not_negative(text: str) -> float:
    if (value := number(text)) < 0:
        raise ArgumentTypeError(f"{text} is below 0")
    return value


def per_channel(parse_one: Callable[[str], float]) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        if text.count(",") not in (0, 2):
            raise ArgumentTypeError(f'"{text}" is not one value, or three with commas')
        return tuple(map(parse_one, text.split(",")))

    return parse


def window(text: str) -> tuple[float, float, float, float]:
    if text.count(",") != 3:
        raise ArgumentTypeError(f'"{text}" is not X,Y,W,H')
    x, y, width, height = text.split(",")
    return number(x), number(y), positive(width), positive(height)
