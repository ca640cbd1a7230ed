"""Draws the models' speeds as an SVG bar chart."""

from pathlib import Path

COLOURS = {"libtfc": "#1b6ec2", "libtensorflow": "#e58a1f", "LiteRT": "#8a9199", "OpenVINO": "#c3c9cf"}
LEFT, FULL_BAR, BAR_HEIGHT, TOP = 140, 460, 11, 56


def write_chart(path: Path, latencies: dict[str, dict[str, float]]) -> None:
    """Each model's fastest contender gets a full bar."""
    parts = ['<text x="10" y="20" font-weight="bold">Runs a second, relative to the fastest; longer is better</text>']
    for index, name in enumerate(next(iter(latencies.values()))):
        x = LEFT + 115 * index
        parts.append(f'<rect x="{x}" y="32" width="10" height="10" fill="{COLOURS[name]}"/>')
        parts.append(f'<text x="{x + 14}" y="41">{name}</text>')
    y = TOP
    for model, times in latencies.items():
        parts.append(
            f'<text x="{LEFT - 8}" y="{y + BAR_HEIGHT * len(times) // 2 + 4}" text-anchor="end">{model}</text>'
        )
        for name, microseconds in times.items():
            width = round(FULL_BAR * min(times.values()) / microseconds)
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{width}" height="{BAR_HEIGHT - 1}" fill="{COLOURS[name]}"/>')
            y += BAR_HEIGHT
        y += BAR_HEIGHT
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LEFT + FULL_BAR + 20} {y}" font-family="sans-serif"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    path.write_text("\n".join([f'{head} font-size="12">', background, *parts, "</svg>\n"]))
