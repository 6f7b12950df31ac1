"""Each query's speed-up over each peer, as a picture for the manual."""

from pathlib import Path
from typing import Any

from bench.engines import PRODUCTS
from bench.figures import Dataset, Run, speed_ups
from bench.ogham_engine import Ogham
from bench.python_packages import import_on_demand

PACKAGE = "matplotlib==3.11.2"

# The background is transparent, so every colour is of a middle tone that shows on white and black.
INK = "#7b838d"
LOSS = "#e5534b"
MARKS = [("o", "#2f81f7"), ("D", "#c9801a"), ("s", "#2ea043")]  # For each peer.
STYLE = {
    "font.size": 9,
    "font.family": "sans-serif",
    "svg.fonttype": "none",
    "svg.hashsalt": "ogham",  # Equal figures then give an equal file.
    "text.color": INK,
    "axes.labelcolor": INK,
    "xtick.color": INK,
    "ytick.color": INK,
}
INCHES_PER_QUERY = 0.19


def draw_workload(axes: Any, title: str, run: Run) -> None:
    medians = run.medians()
    peers = [name for name in PRODUCTS if name != Ogham.name]
    for peer, (marker, colour) in zip(peers, MARKS, strict=False):
        if ratios := speed_ups(medians, peer):
            axes.plot(ratios.values(), list(ratios), marker, color=colour, markersize=5, label=peer)
    axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
    axes.set_ylim(len(medians[Ogham.name]) - 0.4, -0.6)
    axes.grid(color=INK, alpha=0.2)
    axes.tick_params(which="both", length=0)
    axes.spines[:].set_visible(False)


def write_chart(datasets: list[Dataset], threads: int, path: Path) -> None:
    runs = {
        f"{dataset.workload.name}, {dataset.rows:,} rows": run
        for dataset in datasets
        if (run := dataset.run_with_peers(threads))
    }
    if not runs:
        raise SystemExit("There is nothing to draw: no workload has been timed beside a peer.")
    heights = [len(run.rounds[Ogham.name]) for run in runs.values()]
    with import_on_demand("matplotlib", PACKAGE).rc_context(STYLE):
        figure = import_on_demand("matplotlib.figure", PACKAGE).Figure(
            figsize=(8, 1.6 + INCHES_PER_QUERY * sum(heights)), layout="constrained"
        )
        panels = figure.subplots(len(runs), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
        for axes, (title, run) in zip(panels, runs.items(), strict=True):
            draw_workload(axes, title, run)

        bottom = panels[-1]
        bottom.set_xscale("log", base=2)
        bottom.xaxis.set_major_formatter("{x:g}×")
        low, high = bottom.get_xlim()
        low, high = min(low, 0.45), max(high, 2.2)
        bottom.set_xlim(low, high)
        bottom.set_xlabel("The peer's time over Ogham's. In the shaded part, Ogham is slower.")
        for axes in panels:
            axes.axvspan(low, 1, color=LOSS, alpha=0.12, linewidth=0)
            axes.axvline(1, color=INK, linewidth=1)
            axes.tick_params(labelbottom=True)
        legend = panels[0].get_legend_handles_labels()
        figure.legend(*legend, loc="outside upper right", ncols=len(MARKS), frameon=False)
        figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
