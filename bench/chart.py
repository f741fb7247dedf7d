"""Draws the chart of docs/performance.md from the results of `make bench`.

python -m bench.chart build/bench.json > docs/images/speed.svg
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from bench.workloads import LIVE
from lab import Object

MEASURES = {"pods_per_s": "Pods bound a second", "cpu_ms_per_pod": "CPU ms a pod", "peak_mb": "Peak memory, MB"}
COLOURS = {"kube-scheduler": "#9aa4b2", "berth": "#2563c9"}
LABELS_WIDTH, PANEL_WIDTH, LONGEST_BAR, ROW_HEIGHT, BAR_HEIGHT, TOP = 130, 240, 185, 38, 14, 36


def text(x: float, y: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" font-weight="{weight}">{words}</text>'


def bar(x: float, y: float, width: float, who: str, words: str) -> str:
    shape = f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR_HEIGHT - 1}" fill="{COLOURS[who]}"/>'
    return shape + text(x + width + 5, y + BAR_HEIGHT - 3, words)


def panel(left: int, measure: str, rows: list[Object]) -> list[str]:
    largest = max(row[who][measure] for row in rows for who in COLOURS)
    parts = [text(left, TOP - 14, MEASURES[measure], "bold")]
    for index, row in enumerate(rows):
        for offset, who in enumerate(COLOURS):
            value = row[who][measure]
            words = f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
            parts.append(
                bar(left, TOP + index * ROW_HEIGHT + offset * BAR_HEIGHT, LONGEST_BAR * value / largest, who, words)
            )
    return parts


def chart(results: Object) -> str:
    names = [name for name in LIVE if name in results]
    bottom = TOP + len(names) * ROW_HEIGHT
    parts = [text(10, TOP + index * ROW_HEIGHT + BAR_HEIGHT + 3, name) for index, name in enumerate(names)]
    for index, measure in enumerate(MEASURES):
        parts += panel(LABELS_WIDTH + index * PANEL_WIDTH, measure, [results[name] for name in names])
    parts += [bar(LABELS_WIDTH + index * 130, bottom + 4, BAR_HEIGHT, who, who) for index, who in enumerate(COLOURS)]
    size = f'width="{LABELS_WIDTH + len(MEASURES) * PANEL_WIDTH}" height="{bottom + 28}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1b2230">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    print(chart(json.loads(parser.parse_args().results.read_text())["results"]))


if __name__ == "__main__":
    main()
