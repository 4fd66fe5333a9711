"""Types for command-line options."""

import argparse
from collections.abc import Callable


def between(kind: type[float], least: float, most: float) -> Callable[[str], float]:
    def number(typed: str) -> float:
        if not least <= (value := kind(typed)) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least:,} to {most:,}")
        return value

    return number
