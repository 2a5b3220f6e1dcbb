"""Simulated figures with their standard errors, as Markdown."""

import numpy as np


def share(hits) -> str:
    rate = np.mean(hits)
    return f"{100 * rate:.1f} ± {100 * np.sqrt(rate * (1 - rate) / len(hits)):.1f}%"


def rmse(errors) -> str:
    squares = np.square(errors)
    root = np.sqrt(squares.mean())
    return f"{root:.3g} ± {squares.std() / np.sqrt(len(squares)) / (2 * root):.2g}"


def print_table(corner: str, columns: dict[str, dict[str, str]]) -> None:
    print(f"\n| {' | '.join([corner, *columns])} |\n{'|---' * (len(columns) + 1)}|")
    for row in next(iter(columns.values())):
        print(f"| {' | '.join([row, *(column[row] for column in columns.values())])} |", flush=True)
