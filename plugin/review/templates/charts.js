function histogram() {
  const [left, width, height] = [10, 340, 150];
  const sum = (counts) => counts.reduce((a, b) => a + b, 0);
  // Most candidates are unlikely, so a linear scale would flatten the part that matters.
  const scale = (n) => (height * Math.log1p(n)) / Math.log1p(Math.max(1, ...data.histogram.map(([, ...counts]) => sum(counts))));
  const bars = data.histogram.flatMap(([bin, ...counts]) => {
    let y = 20 + height;
    return counts.map((n, kind) => {
      const part = (scale(sum(counts)) * n) / sum(counts);
      y -= part;
      const bar = { x: left + (bin * width) / 20, y, width: width / 20 - 1, height: part, class: DECISIONS[kind] };
      return svg("rect", bar, svg("title", {}, `${count(n)} ${DECISIONS[kind]} from ${bin / 20} to ${(bin + 1) / 20}`));
    });
  });
  const x = left + data.threshold * width;
  return svg("svg", { viewBox: "0 0 360 205", role: "img", "aria-label": "Candidates by confidence" },
    ...bars,
    svg("line", { x1: x, x2: x, y1: 14, y2: 174, stroke: "currentColor", "stroke-dasharray": "4 3" }),
    svg("text", { x, y: 10, "text-anchor": data.threshold > 0.5 ? "end" : "start" }, `threshold ${data.threshold}`),
    ...[0, 0.2, 0.4, 0.6, 0.8, 1].map((at) => svg("text", { x: left + at * width, y: 185, "text-anchor": "middle" }, at)),
    ...DECISIONS.map((kind, n) => svg("text", { x: left + 78 * n, y: 202, class: kind }, `■ ${kind}`)),
    svg("text", { x: 355, y: 202, "text-anchor": "end" }, "log scale"));
}

// The entity at which two triples clash, with an arrow for each.
function conflict(row) {
  const focus = data.focus[row];
  const branch = (prefix, y, kind, note) => {
    const outgoing = data[prefix + "subject"][row] === focus;
    const [near, far] = [`118,${65 + (y - 65) / 4}`, `312,${y}`];
    return svg("g", { class: kind },
      svg("path", { d: outgoing ? `M${near}L${far}` : `M${far}L${near}`, stroke: "currentColor", "marker-end": "url(#tip)" }),
      svg("text", { x: 205, y: y < 65 ? 28 : 110, "text-anchor": "middle" }, shortened(name(prefix + "predicate", row), 26)),
      svg("text", { x: 320, y }, shortened(name(prefix + (outgoing ? "object" : "subject"), row), 20)),
      svg("text", { x: 320, y: y + 16, "font-style": "italic" }, note));
  };
  const tied = text("reason", row).startsWith("undecided");
  return svg("svg", { viewBox: "0 0 470 130", role: "img", "aria-label": "The conflict" },
    svg("marker", { id: "tip", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" }, svg("path", { d: "M0 0L8 4L0 8z" })),
    svg("text", { x: 112, y: 69, "text-anchor": "end", "font-weight": "bold" }, shortened(data.names[focus], 15)),
    branch("rival_", 30, tied ? "rejected" : "accepted", tied ? "its rival" : "it lost to this"),
    branch("", 100, "rejected", "this candidate"));
}
