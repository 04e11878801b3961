"""Draws wc-mr's speedup over the peer as an SVG bar chart."""

LEFT, TOP, ROW_HEIGHT, BAR_HEIGHT, WIDTH = 90, 52, 30, 12, 520
SERIES = [("default", "#1f6feb"), ("one thread", "#9ec5fe")]


def draw_chart(speedups: dict[str, tuple[float, float]]) -> str:
    """`speedups` maps each corpus to its speedup in each of SERIES."""
    scale = (WIDTH - LEFT - 50) / max(max(pair) for pair in speedups.values())
    bottom = TOP + ROW_HEIGHT * len(speedups)
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 24}"'
        ' font-family="sans-serif" font-size="12" fill="#24292f">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="18" font-weight="bold">Speed of wc-mr, with the peer as 1</text>',
    ]
    for series, (name, color) in enumerate(SERIES):
        x = LEFT + 90 * series
        elements.append(
            f'<rect x="{x}" y="28" width="{BAR_HEIGHT}" height="{BAR_HEIGHT}" fill="{color}"/>'
        )
        elements.append(f'<text x="{x + 16}" y="38">{name}</text>')
    for row, (corpus, pair) in enumerate(speedups.items()):
        top = TOP + ROW_HEIGHT * row
        elements.append(f'<text x="{LEFT - 8}" y="{top + 16}" text-anchor="end">{corpus}</text>')
        for series, speedup in enumerate(pair):
            y, width, color = top + BAR_HEIGHT * series, round(speedup * scale), SERIES[series][1]
            elements.append(
                f'<rect x="{LEFT}" y="{y}" width="{width}" height="{BAR_HEIGHT}" fill="{color}"/>'
            )
            elements.append(f'<text x="{LEFT + width + 4}" y="{y + 10}">{speedup:.1f}</text>')
    peer_x = LEFT + round(scale)
    elements.append(
        f'<path d="M{peer_x} {TOP - 4}V{bottom}" stroke="#24292f" stroke-dasharray="3"/>'
    )
    elements.append(f'<text x="{peer_x}" y="{bottom + 14}" text-anchor="middle">peer</text>')
    return "\n".join([*elements, "</svg>", ""])
