"""Draws the headline ratios as SVG."""

import math
from html import escape

from .rounds import Comparison

WIDTH, BARS_LEFT, BARS_RIGHT, TOP, ROW = 880, 390, 810, 76, 34
INK, FAINT, AHEAD, BEHIND = "#1f2328", "#656d76", "#2f7ed8", "#a9b4c0"


def text(x: float, y: float, content: str, style: str = "", colour: str = INK) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" {style}>{escape(content)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str, style: str = "") -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}" {style}/>'


def draw(comparisons: list[Comparison], hardware: str) -> str:
    highest = math.ceil(max(max(each.by_round) for each in comparisons))
    bottom = TOP + ROW * len(comparisons)

    def x(ratio: float) -> float:
        return BARS_LEFT + (BARS_RIGHT - BARS_LEFT) * ratio / highest

    parts = [f'<rect width="{WIDTH}" height="{bottom + 56}" rx="6" fill="#fff"/>',
             text(20, 32, "rowhook's speed as a multiple of its rival's", 'font-size="17" font-weight="bold"'),
             text(20, 54, "Bars are medians, and lines span the rounds. The rival is at 1×.", colour=FAINT)]
    for tick in range(0, highest + 1, math.ceil(highest / 10)):
        parts += [line(x(tick), TOP - 4, x(tick), bottom, "#e1e4e8"),
                  text(x(tick), bottom + 17, f"{tick}×", 'text-anchor="middle"', FAINT)]
    for index, each in enumerate(comparisons):
        middle = TOP + ROW * (index + 0.5)
        parts += [text(BARS_LEFT - 12, middle + 4, each.title, 'text-anchor="end"'),
                  f'<rect x="{BARS_LEFT}" y="{middle - 10}" width="{x(each.figure) - BARS_LEFT:.1f}" height="20" '
                  f'fill="{AHEAD if each.figure >= 1 else BEHIND}"/>',
                  line(x(min(each.by_round)), middle, x(max(each.by_round)), middle, INK),
                  text(WIDTH - 20, middle + 4, f"{each.figure:.2f}×", 'text-anchor="end" font-weight="bold"')]
    parts += [line(x(1), TOP - 4, x(1), bottom, INK, 'stroke-dasharray="4 3"'),
              text(20, bottom + 42, hardware, 'font-size="11"', FAINT)]
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 56}" '
                      f'viewBox="0 0 {WIDTH} {bottom + 56}" font-family="Helvetica, Arial, sans-serif" font-size="13">',
                      *parts, "</svg>\n"])
