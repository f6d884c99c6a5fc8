// Charts and graph drawings, from the JSON in `data-chart` and `data-drawing`.

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const shorten = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

export function draw(root) {
  root.querySelectorAll("[data-chart]").forEach(chart);
  root.querySelectorAll("[data-drawing]").forEach(drawing);
}

async function chart(canvas) {
  await import("./vendor/chart-4.6.5.min.js");
  const { kind, labels, series } = JSON.parse(canvas.dataset.chart);
  const percent = { style: "percent", maximumFractionDigits: 1 };
  const kinds = {
    rates: { scales: { x: { ticks: { maxTicksLimit: 8 } }, y: { min: 0, ticks: { format: percent } } } },
    growth: { scales: { x: { title: { display: true, text: "Person–app links" } }, y: { min: 0, title: { display: true, text: "NDCG@10" } } } },
    stacks: { indexAxis: "y", scales: { x: { stacked: true }, y: { stacked: true } } },
  };
  Chart.getChart(canvas)?.destroy();
  Object.assign(Chart.defaults, { color: colour("soft"), borderColor: colour("line") });
  new Chart(canvas, {
    type: kind === "stacks" ? "bar" : "line",
    data: {
      labels: labels.map((label) => shorten(label, 24)),
      datasets: series.flatMap(({ label, data, band, colour: name }) => [
        { label, data, backgroundColor: colour(name), borderColor: colour(name) },
        ...(band ?? []).map((edge, upper) => ({
          data: edge,
          fill: upper ? "-1" : false,
          backgroundColor: `${colour(name)}33`,
          borderWidth: 0,
          pointRadius: 0,
          pointHitRadius: 0,
        })),
      ]),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      plugins: { legend: { position: "bottom", labels: { boxWidth: 12, filter: (item) => item.text } } },
      ...kinds[kind],
    },
  });
}

async function drawing(container) {
  await import("./vendor/cytoscape-3.35.1.min.js");
  const { nodes, edges } = JSON.parse(container.dataset.drawing);
  const centred = nodes.some((node) => node.centre);
  const text = { color: colour("text"), "text-outline-color": colour("card"), "text-outline-width": 2 };
  container.graph?.destroy();
  container.graph = cytoscape({
    container,
    elements: [...nodes, ...edges].map((data) => ({ data: { ...data, label: shorten(data.label, 14) } })),
    layout: centred
      ? { name: "concentric", concentric: (node) => (node.data("centre") ? 2 : 1), levelWidth: () => 1, minNodeSpacing: 34, padding: 8 }
      : { name: "cose", animate: false, nodeDimensionsIncludeLabels: true, idealEdgeLength: 70 },
    maxZoom: 1.4,
    // The wheel and a swipe keep scrolling the page, unless there is much to explore.
    userZoomingEnabled: nodes.length > 40,
    userPanningEnabled: nodes.length > 40,
    boxSelectionEnabled: false,
    style: [
      {
        selector: "node",
        style: {
          ...text,
          label: "data(label)",
          "background-color": (node) => colour(node.data("kind")) || colour("soft"),
          "font-size": 13,
          "text-valign": "bottom",
          "text-wrap": "wrap",
          "text-max-width": 66,
          width: 22,
          height: 22,
        },
      },
      {
        selector: "edge",
        style: {
          ...text,
          label: "data(label)",
          "font-size": 8,
          "text-rotation": "autorotate",
          "curve-style": "bezier",
          "line-color": colour("edge"),
          "target-arrow-color": colour("edge"),
          "target-arrow-shape": "triangle",
          width: 1.2,
        },
      },
    ],
  });
}
