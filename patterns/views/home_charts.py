"""The geometry of the home page's column charts, in percentages so that their labels keep their size."""

from collections.abc import Sequence
from typing import NamedTuple

from patterns.queries.concerns import FADING_BELOW
from patterns.queries.health import Band, Week

TOP, BASE = 12, 86


class Bar(NamedTuple):
    series: str
    y: str
    height: str


class Column(NamedTuple):
    label: str
    title: str
    total: int
    x: str
    middle: str
    width: str
    top: str
    bars: list[Bar]


def activity_chart(weeks: Sequence[Week]) -> list[Column]:
    return _columns(
        [
            (
                f"{week.start:%b} {week.start.day}" if at % 3 == 1 else "",
                f"Week of {week.start}: {week.added:,} added, {week.confirmed:,} confirmed, "
                f"{week.corrected:,} corrected",
                {"added": week.added, "confirmed": week.confirmed, "corrected": week.corrected},
            )
            for at, week in enumerate(weeks)
        ]
    )


def spread_chart(bands: Sequence[Band]) -> list[Column]:
    return _columns(
        [
            (
                f"{band.low:.1f}",
                f"Confidence {band.low:.1f} to {band.high:.1f}: {band.count:,}",
                {"low" if band.high <= FADING_BELOW else "confirmed": band.count},
            )
            for band in bands
        ]
    )


def _columns(stacks: list[tuple[str, str, dict[str, int]]]) -> list[Column]:
    scale = (BASE - TOP) / max(1, *(sum(counts.values()) for *_, counts in stacks))
    step = 100 / len(stacks)
    columns = []
    for at, (label, title, counts) in enumerate(stacks):
        y, bars = float(BASE), []
        for series, count in counts.items():
            y -= count * scale
            bars.append(Bar(series, _percent(y), _percent(count * scale)))
        places = map(_percent, ((at + 0.15) * step, (at + 0.5) * step, 0.7 * step, y - 3))
        x, middle, width, top = places
        columns.append(Column(label, title, sum(counts.values()), x, middle, width, top, bars))
    return columns


def _percent(value: float) -> str:
    return f"{value:.2f}%"
