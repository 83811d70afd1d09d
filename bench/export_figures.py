#!/usr/bin/env python3
"""Saves the figures of a report from `kenyon bench --html` as SVG files, numbered from 1."""

import argparse
import re
from pathlib import Path

FIGURE = re.compile(
    r"<figure[^>]*>(?:<figcaption>(?P<caption>.*?)</figcaption>)?\s*"
    r'<svg viewBox="0 0 (?P<width>\d+) (?P<height>\d+)"[^>]*>(?P<body>.*?)</svg>'
    r"(?P<rest>.*?)</figure>",
    re.DOTALL,
)
LEGEND_ENTRY = re.compile(r"<li><svg[^>]*>(.*?)</svg> (.*?)</li>")
LINE, LETTER = 20, 7  # pixels


def standalone(figure: re.Match[str]) -> str:
    """The page has the caption and the legend as HTML, so they move into the picture."""
    width, top = int(figure["width"]), LINE if figure["caption"] else 0
    parts = [f'<g transform="translate(0 {top})">{figure["body"]}</g>']
    if figure["caption"]:
        parts.append(f'<text x="8" y="15" font-weight="600">{figure["caption"]}</text>')
    x, y = width, top + int(figure["height"]) - LINE
    for stroke, name in LEGEND_ENTRY.findall(figure["rest"]):
        room = 44 + LETTER * len(name)
        if x + room > width:
            x, y = 8, y + LINE
        entry = f'{stroke}<text x="32" y="9">{name}</text>'
        parts.append(f'<g transform="translate({x} {y + 4})">{entry}</g>')
        x += room
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {y + LINE}" width="{width}" '
        'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    for number, figure in enumerate(FIGURE.finditer(given.report.read_text("utf-8")), 1):
        path = given.folder / f"{number}.svg"
        path.write_text(standalone(figure), "utf-8")
        print(f"{path}: {figure['caption'] or 'timelines'}")


if __name__ == "__main__":
    main()
