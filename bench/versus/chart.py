"""Draws the first table of the benchmark's output, from standard input, as an SVG chart on standard output."""

import math
import sys

COLOURS = {"tenet": "#c2410c", "libtorch": "#2563eb", "Eigen": "#15803d", "xtensor": "#737373"}
LEFT, DECADE, ROW, TOP = 170, 160, 24, 56


def place(ratio: float) -> float:
    return LEFT + DECADE * math.log10(2 * ratio)


def main() -> None:
    lines = next(part for part in sys.stdin.read().split("\n\n") if part.startswith("|")).splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    bottom = TOP + ROW * len(rows)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 {bottom + 20}" font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print('<text x="10" y="18">Time over that of the hand-written loop; further left is faster</text>')
    for number, (library, colour) in enumerate(COLOURS.items()):
        print(f'<text x="{LEFT + 90 * number}" y="38" fill="{colour}">&#9679; {library}</text>')
    for tick in (1, 3, 10, 30, 100, 300):
        print(f'<path d="M{place(tick):.0f} {TOP - 10}V{bottom - 6}" stroke="#ddd"/>')
        print(f'<text x="{place(tick):.0f}" y="{bottom + 10}" text-anchor="middle">{tick}x</text>')
    for number, row in enumerate(rows):
        y = TOP + ROW * number
        print(f'<text x="10" y="{y + 4}">{row[0]}</text><path d="M{LEFT} {y}H670" stroke="#eee"/>')
        for library, colour in reversed(COLOURS.items()):
            if (cell := row[header.index(library)]) != "-":
                print(f'<circle cx="{place(float(cell)):.0f}" cy="{y}" r="5" fill="{colour}"/>')
    print("</svg>")


if __name__ == "__main__":
    main()
