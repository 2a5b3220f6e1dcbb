"""A comparison of policies as one HTML page that works offline."""

from html import escape

import plotly.graph_objects as go

from liftline.simulate.policy_trial import Comparison

# Okabe and Ito's colours, with a dash each, so that the lines differ without colour vision.
_LINES = {
    "fixed": {"color": "#555555", "dash": "dot"},
    "prune": {"color": "#E69F00", "dash": "dash"},
    "prune_levels": {"color": "#009E73", "dash": "dashdot"},
    "thompson": {"color": "#0072B2", "dash": "solid"},
}
_CHARTS = {
    "gained": ("Conversions gained against serving control alone", {"tickformat": ",.0f"}),
    "rate": ("Conversion rate of the traffic served", {"tickformat": ".1%"}),
    "alive": ("Patterns alive", {"type": "log", "hoverformat": ",.0f"}),
}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Traffic policies on a simulated site</title>
<body style="font-family: system-ui, sans-serif; max-width: 56rem; margin: auto; padding: 1rem">
<h1>Traffic policies on a simulated site</h1>
{body}
</body>
</html>
"""


def render_page(comparison: Comparison, paragraphs: list[str]) -> str:
    parts = [f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs]
    for number, (series, (title, _)) in enumerate(_CHARTS.items()):
        chart = _chart(comparison, series).to_html(
            full_html=False,
            include_plotlyjs=number == 0,
            div_id=series,
            config={"displayModeBar": False},
        )
        parts.append(f"<h2>{title}</h2>{chart}")
    return _PAGE.format(body="\n".join(parts))


def _chart(comparison: Comparison, series: str) -> go.Figure:
    figure, days = go.Figure(), list(range(1, comparison.trial.days + 1))
    for outcome in comparison.outcomes:
        values, line = getattr(outcome, series), _LINES[outcome.policy]
        figure.add_scatter(x=days, y=values, name=outcome.policy, mode="lines", line=line)
    if series == "rate":
        for name, rate in (("best", comparison.best_rate), ("control", comparison.control_rate)):
            figure.add_hline(rate, annotation_text=f"{name} pattern", line_width=1)
    return figure.update_layout(
        template="plotly_white",
        height=360,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        xaxis_title="Day",
        yaxis=_CHARTS[series][1],
        hovermode="x unified",
        showlegend=True,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
    )
