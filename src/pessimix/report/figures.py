"""The report's pictures, each narrow enough for a phone."""

import io
from itertools import cycle
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np

from pessimix.report.blocks import Figure
from pessimix.report.results import TaskResults

# A "$" in a user's title is a dollar sign.
STYLE: Any = {"font.size": 9, "text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
COLOURS = {"mixture": "#1f5fa8", "uniform": "#2a9d8f", "argmin": "#d9541e"}


@matplotlib.rc_context(STYLE)
def trade_off(task: TaskResults, name: str) -> Figure:
    """In-distribution against OOD accuracy, over the shift control's curve."""

    def place(sets: dict[str, Any], statistic: str) -> list[float]:
        # Across is plain accuracy, since that is what the control spends.
        return [100 * (value[statistic] or 0) for value in (sets["test"]["accuracy"], sets[name]["balanced_accuracy"])]

    title = task.ood.sets[name].title
    contenders = list(task.contenders())
    figure = matplotlib.figure.Figure((4.4, 3.6 + 0.1 * len(contenders)), layout="constrained")
    axes = figure.subplots()
    if curve := task.mos["control_curve"]:
        axes.plot(*np.transpose([place(sets, "mean") for sets in curve]), "--", color="#8a94a1", label="shift control")
    markers = cycle("^vDPXh<>")
    for contender in contenders:
        if contender.model == "mos":
            marker, colour = "o", COLOURS[contender.rule]
        elif contender.model == "erm":
            marker, colour = "s", "#1c2430"
        elif contender.model == "fixed":
            marker, colour = "*", COLOURS[contender.rule]
        else:
            marker, colour = next(markers), "#8a7a52"
        (x, y), (x_error, y_error) = place(contender.sets, "mean"), place(contender.sets, "std")
        axes.errorbar(x, y, y_error, x_error, fmt="none", color=colour, linewidth=0.7, alpha=0.5)
        axes.plot(x, y, marker, color=colour, label=contender.title)
    axes.set(title=title, xlabel="Accuracy in distribution", ylabel="Balanced accuracy out of distribution")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return _finish(figure, f"{task.name}-{name}-trade-off", f"Accuracy in distribution against accuracy on {title}")


@matplotlib.rc_context(STYLE)
def router_heat_map(task: TaskResults, place: int) -> Figure:
    seed, titles = task.evaluation["seeds"][place], task.scored_sets
    weights = np.array([task.mos["router_weights"][name][place] for name in titles])
    figure = matplotlib.figure.Figure((4.4, 0.95 + 0.3 * len(titles)), layout="constrained")
    axes = figure.subplots()
    experts = weights.shape[1]
    image = axes.imshow(weights, cmap="Blues", vmin=0, aspect="auto", extent=(0.5, experts + 0.5, len(titles), 0))
    axes.set_yticks(np.arange(len(titles)) + 0.5, list(titles.values()))
    axes.set(title=f"Seed {seed}", xlabel="Expert", xticks=range(1, experts + 1, 1 + experts // 12))
    figure.colorbar(image, aspect=8)
    return _finish(figure, f"{task.name}-router-{seed}", f"Mean router weight of each expert on each set, seed {seed}")


def _finish(figure: matplotlib.figure.Figure, name: str, description: str) -> Figure:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=170, metadata={"Software": None})
    return Figure(f"{name}.png", description, buffer.getvalue())
