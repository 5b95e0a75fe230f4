const COLOURS = { "no clue": "#f4f6f9", "soft clue": "#efc3b4", "hard clue": "#b9452f", "shared entities": "#3d6fb4" };
const GRADES = Object.keys(COLOURS);
const size = (role) => data.overlap[role][role];

function cell(a, b, x, y, side) {
  const [grade, shared] = [data.grades[a][b], data.overlap[a][b]];
  const overlapping = shared > 0 && !grade;
  const describe = () => {
    byId("reading").textContent = `${data.roles[a]} (${count(size(a))} entities) and ${data.roles[b]} (${count(size(b))}) share ${count(shared)}: ${GRADES[grade]}.`;
  };
  return svg("rect", {
    x, y, width: side - 0.5, height: side - 0.5, onpointerover: describe,
    fill: COLOURS[overlapping ? "shared entities" : GRADES[grade]],
    opacity: overlapping ? 0.2 + 0.8 * Math.sqrt(shared / Math.min(size(a), size(b))) : 1,
  });
}

function heatMap() {
  const side = data.roles.length > 40 ? 10 : 22;
  const labels = data.roles.map((role) => shortened(role.replace(/\S{24,}/, (long) => "…" + long.slice(-23)), 34));
  const margin = 20 + 5.4 * Math.max(0, ...labels.map((label) => label.length + (label.match(/[\u2e80-\u9fff]/g) ?? []).length));
  const at = (role) => margin + side * role;
  const map = svg("svg", { width: at(labels.length), height: at(labels.length), role: "img", "aria-label": "Heat map of clues" });
  labels.forEach((label, a) => map.append(
    svg("text", { x: margin - 4, y: at(a) + side / 2 + 3, "text-anchor": "end" }, label),
    svg("text", { transform: `translate(${at(a) + side / 2 + 3} ${margin - 4}) rotate(-90)` }, label),
    ...labels.map((_, b) => cell(a, b, at(b), at(a), side))));
  return map;
}

showTotals(Object.entries(data.totals));
byId("key").append(...Object.entries(COLOURS).flatMap(([meaning, colour]) => [" ", html("span", { class: "key", style: `--colour: ${colour}` }, meaning)]));
byId("map").append(heatMap());
byId("limits").append(table(["role", "most values", "clue", "entities within it", "of"], data.limits));
