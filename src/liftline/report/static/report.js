// Draws each chart from the JSON beside it. Charts never pan or zoom, so a phone scrolls past them.
const style = getComputedStyle(document.body);
const axis = {
  automargin: true,
  fixedrange: true,
  gridcolor: "#e8eaed",
  zerolinecolor: "#8a929c",
  title: { standoff: 8, font: { size: 12 } },
};
const layout = {
  font: { family: style.fontFamily, size: 12, color: "#454e59" },
  margin: { l: 8, r: 12, t: 8, b: 8 },
  xaxis: { ...axis, showgrid: false, zeroline: false, ticks: "outside", tickcolor: "#c9ced4" },
  yaxis: { ...axis, ticklabelstandoff: 4 },
  legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
  hovermode: "x unified",
  hoverlabel: { namelength: -1 },
  dragmode: false,
};

// d3 writes this sign wherever a format has "$".
const currency = [document.querySelector("main").dataset.currency ?? "", ""];
const config = {
  displayModeBar: false,
  responsive: true,
  locale: "report",
  locales: { report: { format: { currency } } },
};

for (const chart of document.querySelectorAll(".chart")) {
  const plot = JSON.parse(chart.nextElementSibling.textContent);
  Plotly.newPlot(chart, plot.data, { ...plot.layout, template: { layout } }, config);
}
