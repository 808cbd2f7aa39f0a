"""What all plots share: their look, and their way into a page."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import matplotlib.style
from markupsafe import Markup
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

# Also in base.html. Blue and orange stay apart for colour-blind readers.
SOURCE, OUTPUT, CURVE, INK = "#8fb4dc", "#e2661b", "#1d2733", "#566270"

_STYLE = {
    "text.parse_math": False,  # or a name between dollar signs would be typeset as a formula
    "svg.fonttype": "none",
    "svg.hashsalt": "hundredfold",
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#cfd6de",
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.pad": 1,
    "ytick.major.pad": 1,
}
# matplotlib escapes all text, so these can only match its own markup.
_SPARE = re.compile(r'(?s)^.*?(?=<svg)|(?<=<g) id="[^"]*"|(?<=>)\s+(?=<)|font-family: [^;"<]*;?(?=[^<>]*>)')

Arguments = ParamSpec("Arguments")


def plot(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Markup]:
    """Make a function that draws a figure return it as inline SVG."""

    @wraps(draw)
    def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
        svg = io.StringIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its fonts
            no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            draw(*args, **kwargs).savefig(svg, format="svg", dpi=130, transparent=True, metadata=no_metadata)
        return Markup(_SPARE.sub("", svg.getvalue()))

    return drawn


def short(text: str, most: int = 16) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def number_axis(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _brief(value)))


def share_axis(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.3g}%"))


def _brief(value: float) -> str:
    for least, unit, letter in (1e12, 1, ""), (1e9, 1e9, "B"), (1e6, 1e6, "M"), (1e4, 1e3, "k"):
        if abs(value) >= least:
            return f"{value / unit:.6g}{letter}"
    return f"{value:.6g}"
