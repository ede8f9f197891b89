"""The bar chart of peers.py, as SVG."""

from html import escape

COLOURS = ("#0072b2", "#e69f00", "#999999")
LONGEST = 4  # In times of the first engine. Longer bars are cut.
UNIT, BAR, GAP, TOP, WIDTH_OF_LETTER = 110, 13, 12, 56, 7


def label(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{escape(words)}</text>'


def bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.1f}" height="{BAR - 2}" fill="{colour}"/>'


def chart(title: str, engines: list[str], times: dict[str, list[float | None]]) -> str:
    """One group of bars for each model: its milliseconds on each engine, to the scale of those on the first."""
    left = 20 + WIDTH_OF_LETTER * max(map(len, times))
    parts = [label(10, 20, title, ' font-weight="bold"')]
    for at, (engine, colour) in enumerate(zip(engines, COLOURS, strict=True)):
        parts += [bar(left + at * UNIT, 31, BAR, colour), label(left + at * UNIT + BAR + 5, 41, engine)]
    y = TOP
    for model, row in times.items():
        parts.append(label(left - 10, y + 1.8 * BAR, model, ' text-anchor="end"'))
        for at, (time, colour) in enumerate(zip(row, COLOURS, strict=True)):
            ratio = time / row[0] if time and row[0] else 0
            length = UNIT * min(ratio, LONGEST)
            rounded = float(f"{time or 0:.3g}")
            words = f"{rounded:g} ms" + (f", {ratio:.2f} times" if at else "") if time else "cannot run it"
            parts += [bar(left, y, length, colour), label(left + length + 5, y + BAR - 3, words, ' font-size="11"')]
            if ratio > LONGEST:
                parts.append(bar(left + length - 12, y, 4, "white"))
            y += BAR
        y += GAP
    size = f'width="{left + LONGEST * UNIT + 150}" height="{y}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
