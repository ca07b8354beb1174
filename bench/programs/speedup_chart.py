"""Draws each peer's time over tenet's, with the programs in the order of their best peer."""

import math

COLOURS = {"NumPy": "#2563eb", "Numba": "#15803d", "JAX": "#c2410c"}
LEFT, WIDTH, ROW, TOP = 120, 550, 14, 56
LEAST, MOST = 0.2, 200


def place(ratio: float) -> str:
    return f"{LEFT + WIDTH * math.log(min(max(ratio, LEAST), MOST) / LEAST, MOST / LEAST):.0f}"


def drawn(ratios: dict[str, dict[str, float]]) -> str:
    names = sorted(ratios["Best"], key=ratios["Best"].__getitem__, reverse=True)
    bottom = TOP + ROW * len(names)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 690 {bottom + 20}" font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="18">Each peer\'s time over tenet\'s, on one core; right of the black line, tenet is faster</text>',
    ]
    for number, (peer, colour) in enumerate(COLOURS.items()):
        parts.append(f'<text x="{LEFT + 90 * number}" y="38" fill="{colour}">&#9679; {peer}</text>')
    for tick in (0.3, 1, 3, 10, 30, 100):
        parts.append(f'<path d="M{place(tick)} {TOP - 10}V{bottom - 6}" stroke="{"black" if tick == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{place(tick)}" y="{bottom + 10}" text-anchor="middle">{tick}x</text>')
    for number, name in enumerate(names):
        y = TOP + ROW * number
        parts.append(f'<text x="10" y="{y + 4}">{name}</text><path d="M{LEFT} {y}h{WIDTH}" stroke="#eee"/>')
        for peer, colour in COLOURS.items():
            if name in ratios[peer]:
                parts.append(f'<circle cx="{place(ratios[peer][name])}" cy="{y}" r="4" fill="{colour}"/>')
    return "\n".join([*parts, "</svg>", ""])
