"""Plots of the output against the source."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import ceil

import numpy as np
import pyarrow as pa
from markupsafe import Markup
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from generator.arrays import is_number
from generator.distributions import ColumnProfile
from generator.evaluation.coding import NULL, Coded
from generator.evaluation.fidelity import Error, paired
from generator.evaluation.pages.drawing import CURVE, OUTPUT, SOURCE, number_axis, plot, share_axis, short

_CARD = (3.3, 1.9)
_BINS, _BARS, _NAMED_CELLS = 40, 8, 32
_POINTS, _SCATTERS = 1_500, 6
_TAIL = 0.005  # of the rows, left off each end of an axis


def overlay(column: Coded, fit: ColumnProfile) -> tuple[Markup, list[str]]:
    """Both tables' distributions, and remarks on the curve and on the rows that the plot leaves out."""
    places = column.places
    shares = np.array([column.shares(column.source), column.shares(column.output)])
    left_out = {"null": shares[:, NULL], "unreadable": shares[:, -1]}
    remarks = []
    if _is_smooth(column, places):
        edges = _edges(column, places)
        beyond = shares[:, 1:-1] @ ~((edges[0] <= places) & (places <= edges[-1]))[1:-1]
        if beyond.max() > 3 * _TAIL:
            left_out["off the axis"] = beyond
        remarks += [" + ".join(component.family for component in fit.components)] if fit.family else []
        drawn = _histograms(column, fit, places, shares, edges)
    else:
        commonest = np.sort(np.argsort(-shares[:, 1:-1].max(axis=0), kind="stable")[:_BARS]) + 1
        left_out["other values"] = shares[:, 1:-1].sum(axis=1) - shares[:, commonest].sum(axis=1)
        drawn = _bars(column, commonest, shares)
    remarks += [f"{what} {a:.1%} → {b:.1%}" for what, (a, b) in left_out.items() if max(a, b) >= 0.0005]
    return drawn, remarks


@plot
def _histograms(
    column: Coded, fit: ColumnProfile, places: np.ndarray, shares: np.ndarray, edges: np.ndarray
) -> Figure:
    figure = Figure(_CARD)
    axes = figure.add_axes((0.12, 0.11, 0.84, 0.85))
    finite = np.isfinite(places)
    real, made = (np.histogram(places[finite], edges, weights=each[finite])[0] for each in shares)
    axes.stairs(real, edges, fill=True, color=SOURCE)
    axes.stairs(made, edges, color=OUTPUT, linewidth=1.3)
    if fit.family:
        expected = np.diff(fit.distribution.cdf(edges)) * fit.rows / len(column.source)
        axes.plot((edges[1:] + edges[:-1]) / 2, expected, "--", color=CURVE, linewidth=0.9)
    share_axis(axes.yaxis)
    _label(axes.xaxis, column, places, edges[0], edges[-1])
    return figure


@plot
def _bars(column: Coded, codes: np.ndarray, shares: np.ndarray) -> Figure:
    figure = Figure(_CARD)
    labels = [_name(column, code) for code in codes]
    left = 0.05 + 0.02 * max(map(len, labels), default=0)
    axes = figure.add_axes((left, 0.11, 0.95 - left, 0.87))
    rows = np.arange(len(codes))
    axes.barh(rows, shares[0, codes], 0.72, color=SOURCE)
    axes.barh(rows, shares[1, codes], 0.22, color=OUTPUT)
    axes.set_yticks(rows, labels)
    spare = max(0, 4 - len(codes)) / 2
    axes.set_ylim(len(codes) - 0.5 + spare, -0.5 - spare)
    share_axis(axes.xaxis)
    return figure


@plot
def heat_map(pairs: Mapping[tuple[str, str], Error]) -> Figure:
    """The scale reaches real rows' errors, so that a faithful output looks pale."""
    places = {name: at for at, name in enumerate(dict.fromkeys(name for pair in pairs for name in pair))}
    errors = np.full((len(places), len(places)), np.nan)
    for (a, b), error in pairs.items():
        errors[places[a], places[b]] = errors[places[b], places[a]] = error.value
    top = max(np.nanmax(errors), *(error.real for error in pairs.values()), 10)
    figure = Figure((6.4, 5.4), layout="constrained")
    axes = figure.add_subplot(frame_on=False)
    cells = axes.imshow(errors, cmap="Oranges", vmin=0, vmax=top, interpolation="none")
    named = range(0, len(places), ceil(len(places) / _NAMED_CELLS))
    labels = [short(name) for name in list(places)[:: named.step]]
    axes.set_xticks(named, labels, rotation=90)
    axes.set_yticks(named, labels)
    figure.colorbar(cells, format="{x:g}%", shrink=0.6).outline.set_visible(False)
    return figure


def strongest(columns: Sequence[Coded]) -> list[tuple[Coded, Coded]]:
    """The pairs that depend most on each other in the source, numbers first, no column more than twice."""
    smooth = {c.name: _is_smooth(c, c.places) for c in paired(columns)}
    usable = [c for c in paired(columns) if smooth[c.name] or 2 <= len(c.levels) <= 2 * _BARS]
    ranked = sorted(
        combinations(usable, 2),
        key=lambda pair: -_dependence(*pair) * (1 + sum(smooth[c.name] for c in pair)),
    )
    chosen, uses = [], Counter[str]()
    for a, b in ranked:
        if max(uses[a.name], uses[b.name]) < 2:
            chosen.append((b, a) if smooth[b.name] > smooth[a.name] else (a, b))
            uses.update([a.name, b.name])
    return chosen[:_SCATTERS]


def _dependence(a: Coded, b: Coded) -> float:
    """Total variation between the joint shares of two columns' bins and those of independent columns."""
    x, y = (column.bins[column.source[:5_000]] for column in (a, b))
    joint = np.bincount(x * b.bins[-1] + y, minlength=a.bins[-1] * b.bins[-1]) / len(x)
    joint = joint.reshape(a.bins[-1], -1)
    return np.abs(joint - np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum() / 2


@plot
def scatter(x: Coded, y: Coded) -> Figure:
    """Equally many rows of each table, side by side. Categories are jittered."""
    figure = Figure((5.4, 2.3))
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    numbered = is_number(y.levels.type) and _is_smooth(y, y.places)
    figure.subplots_adjust(left=0.1 if numbered else 0.19, right=0.98, bottom=0.1, top=0.9, wspace=0.06)
    rows, random = min(len(x.source), len(x.output), _POINTS), np.random.default_rng(0)
    points = []
    for column, axis in (x, panels[0].xaxis), (y, panels[0].yaxis):
        places = column.places
        codes = np.array([column.source[:rows], column.output[:rows]])
        if _is_smooth(column, places):
            low, high = _edges(column, places)[[0, -1]]
            points.append(places[codes])
            _label(axis, column, places, low, high)
        else:
            low, high = 0.5, column.size - 1.5
            points.append(np.where(codes == NULL, np.nan, codes) + random.uniform(-0.3, 0.3, codes.shape))
            levels = range(1, column.size - 1, ceil(column.size / 7) if column is x else 1)
            axis.set_ticks(levels, [_name(column, code, 7 if column is x else 14) for code in levels])
        panels[0].set(**{f"{axis.axis_name}lim": (low - (high - low) / 50, high + (high - low) / 50)})
    for at, (title, colour) in enumerate([("source", "#3f7cbf"), ("output", OUTPUT)]):
        size = 9 if rows < _POINTS / 3 else 4
        panels[at].scatter(points[0][at], points[1][at], size, colour, alpha=0.45, lw=0, rasterized=True)
        panels[at].set_title(title, pad=3)
    return figure


def _is_smooth(column: Coded, places: np.ndarray) -> bool:
    values = places[np.isfinite(places)]
    return len(values) > _BARS and np.isfinite(places[column.source]).any() and values[0] < values[-1]


def _edges(column: Coded, places: np.ndarray) -> np.ndarray:
    """Bins over the middle of both tables. Each spans equally many steps of a rounded column."""
    tables = [values[np.isfinite(values)] for values in (places[column.source], places[column.output])]
    ends = [np.quantile(values, [_TAIL, 1 - _TAIL], method="nearest") for values in tables if len(values)]
    low, high = np.min(ends), np.max(ends)
    step = max(np.diff(np.unique(tables[0])).min(initial=high - low), (high - low) / 1e6) or max(abs(low), 1)
    width = step * ceil((high - low + step) / step / _BINS)
    return low - step / 2 + width * np.arange(ceil((high - low + step) / width) + 1)


def _label(axis: Axis, column: Coded, places: np.ndarray, low: float, high: float) -> None:
    if not pa.types.is_temporal(column.levels.type):
        number_axis(axis)
        return
    codes = [int(np.nanargmin(np.abs(places - low - share * (high - low)))) for share in (0.2, 0.8)]
    texts = [column.label(code) for code in codes]
    length = 10 if texts[0][:10] != texts[1][:10] else 16  # the day, if that tells them apart
    axis.set_ticks(places[codes], [text[:length] for text in texts])


def _name(column: Coded, code: int, most: int = 16) -> str:
    return short(column.label(code), most)
