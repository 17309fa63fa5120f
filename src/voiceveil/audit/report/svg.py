"""The few kinds of chart that the page has, as inline SVG."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Okabe and Ito's, which colour-blind readers can tell apart
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#999999")
_LEFT, _TOP, _WIDTH, _HEIGHT = 46, 10, 240, 190


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]  # the first and the last are its ends
    scale: Callable[[NDArray], NDArray] = np.asarray

    def share(self, values: ArrayLike) -> NDArray:
        low, high = self.scale(np.array([self.ticks[0], self.ticks[-1]], float))
        return (self.scale(np.clip(values, self.ticks[0], self.ticks[-1])) - low) / (high - low)


@dataclass(frozen=True)
class Line:
    x: ArrayLike
    y: ArrayLike
    colour: str
    dotted: bool = False  # with a dot at each point


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more}>{escape(text)}</text>'


def _points(x: ArrayLike, y: ArrayLike) -> str:
    return " ".join(dict.fromkeys(f"{a:.1f},{b:.1f}" for a, b in np.column_stack([x, y])))


def _dots(x: NDArray, y: NDArray, colour: str) -> str:
    return "".join(f'<circle cx="{a:.1f}" cy="{b:.1f}" r="3" fill="{colour}"/>' for a, b in zip(x, y, strict=True))


def _figure(title: str, parts: Sequence[str], box: str) -> str:
    svg = f'<svg viewBox="{box}" role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>'
    return f"<figure><figcaption>{escape(title)}</figcaption>{svg}</figure>"


def legend(colours: Mapping[str, str]) -> str:
    keys = (f'<span><i style="background:{colour}"></i>{escape(name)}</span>' for name, colour in colours.items())
    return f'<p class="legend">{" ".join(keys)}</p>'


def plot(title: str, across: Axis, up: Axis, lines: Sequence[Line], chance: Line) -> str:
    def placed(line: Line) -> tuple[NDArray, NDArray]:
        return _LEFT + _WIDTH * across.share(line.x), _TOP + _HEIGHT * (1 - up.share(line.y))

    parts, bottom = [], _TOP + _HEIGHT
    for tick, x in zip(across.ticks, _LEFT + _WIDTH * across.share(across.ticks), strict=True):
        parts += [f'<path class="grid" d="M{x:.1f} {_TOP}V{bottom}"/>', _text(x, bottom + 15, f"{tick:g}")]
    for tick, y in zip(up.ticks, bottom - _HEIGHT * up.share(up.ticks), strict=True):
        parts += [f'<path class="grid" d="M{_LEFT} {y:.1f}h{_WIDTH}"/>', _text(_LEFT - 6, y + 4, f"{tick:g}", "end")]
    parts.append(_text(_LEFT + _WIDTH / 2, bottom + 32, across.title))
    parts.append(_text(-_TOP - _HEIGHT / 2, 13, up.title, more=' transform="rotate(-90)"'))
    parts.append(f'<polyline class="chance" points="{_points(*placed(chance))}"/>')
    for line in lines:
        parts.append(f'<polyline stroke="{line.colour}" points="{_points(*placed(line))}"/>')
        parts.append(_dots(*placed(line), line.colour) if line.dotted else "")
    return _figure(title, parts, f"0 0 {_LEFT + _WIDTH + 14} {bottom + 40}")


def scatter(title: str, places: NDArray, groups: NDArray) -> str:
    """For places (count, 2), and groups counted from 0."""
    x, y = (12 + (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9) * (276, 196)).T
    dots = [_dots(x[groups == own], y[groups == own], COLOURS[own]) for own in np.unique(groups)]
    return _figure(title, ['<rect class="grid" x="1" y="1" width="298" height="218"/>', *dots], "0 0 300 220")


def radar(title: str, spokes: Sequence[str], shapes: Mapping[str, Sequence[float]]) -> str:
    """Each shape has a colour, and a value from 0 to 1 for each spoke."""
    angles = 2 * np.pi * np.arange(len(spokes)) / len(spokes)
    x, y = 90 * np.sin(angles), -90 * np.cos(angles)
    parts = [f'<polygon class="grid" points="{_points(x * ring, y * ring)}"/>' for ring in (0.25, 0.5, 0.75, 1)]
    for name, a, b in zip(spokes, x, y, strict=True):
        anchor = "middle" if abs(a) < 1 else "start" if a > 0 else "end"
        parts += [f'<path class="grid" d="M0 0L{a:.1f} {b:.1f}"/>', _text(1.1 * a, 1.12 * b + 4, name, anchor)]
    for colour, values in shapes.items():
        points = _points(x * np.clip(values, 0, 1), y * np.clip(values, 0, 1))
        parts.append(f'<polygon points="{points}" stroke="{colour}" fill="{colour}" fill-opacity=".15"/>')
    return _figure(title, parts, "-225 -115 450 230")
