const PAGE = 100;
const DECISIONS = ["accepted", "rejected", "known"];
const PARTS = ["subject", "predicate", "object"];
const every = data.confidence.map((_, row) => row);
const marks = new Map();
const name = (part, row) => data.names[data[part][row]];
const text = (column, row) => data.texts[data[column][row]];
let matching = [];
let unsaved = false;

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

function evidence(row) {
  const line = (title, value) => (value ? [html("p", {}, html("b", {}, title + " "), value)] : []);
  const unlisted = data.source_count[row] - data.sources[row].length;
  const sources = data.sources[row].map((n) => data.texts[n]).join(", ") + (unlisted ? ` and ${count(unlisted)} more` : "");
  const lost = data.rival_subject[row] >= 0;
  return html("div", { class: "evidence" },
    ...line("Why:", text("reason", row)),
    ...line("Clue:", text("clue", row)),
    ...line("Lost to:", lost && PARTS.map((part) => name("rival_" + part, row)).join(" · ")),
    ...(lost ? [conflict(row)] : []),
    ...line("Text:", text("text", row)),
    ...line("Extractor:", text("extractor", row)),
    ...line("Links:", text("links", row)),
    ...line("Sources:", sources),
    html("p", { class: "quiet" }, PARTS.map((part) => data.terms[data[part][row]]).join(" ")));
}

function rowOf(row) {
  const buttons = ["right", "wrong"].map((verdict) => html("button", { class: verdict, onclick: () => mark(verdict) }, verdict));
  const showMark = () => buttons.forEach((button) => button.setAttribute("aria-pressed", marks.get(row) === button.className));
  function mark(verdict) {
    if (marks.get(row) === verdict) marks.delete(row);
    else marks.set(row, verdict);
    showMark();
    unsaved = marks.size > 0;
    byId("download").disabled = !marks.size;
    byId("download").textContent = `Download labels (${marks.size})`;
  }
  showMark();
  const details = html("details", { ontoggle: () => details.children.length === 1 && details.append(evidence(row)) },
    html("summary", {},
      html("span", { class: text("decision", row) }, text("decision", row)),
      html("span", { class: "quiet" }, data.confidence[row].toFixed(2)),
      html("span", {}, name("subject", row), " ", html("i", {}, name("predicate", row)), " ", name("object", row))));
  return html("div", { class: "row" }, details, ...buttons);
}

function showMore() {
  const from = byId("rows").children.length;
  byId("rows").append(...matching.slice(from, from + PAGE).map(rowOf));
  byId("more").hidden = from + PAGE >= matching.length;
}

const searchableTerms = data.terms.map((term, n) => `${data.names[n]}\n${term}`.toLowerCase());
const searchableTexts = data.texts.map((one) => one.toLowerCase());

function filter() {
  const [decision, relation] = [byId("decision").value, byId("relation").value];
  matching = every.filter((row) =>
    (relation === "" || data.predicate[row] === Number(relation)) &&
    (decision === "" || text("decision", row) === decision || (decision === "marked" && marks.has(row)) ||
      (decision === "undecided" && text("reason", row).startsWith(decision))));
  // Each word must be somewhere in the row. Within quotes, a phrase is one word.
  for (const [, phrase, word] of byId("search").value.toLowerCase().matchAll(/"([^"]+)"|(\S+)/g)) {
    const [inTerm, inText] = [searchableTerms, searchableTexts].map((all) => all.map((one) => one.includes(phrase ?? word)));
    matching = matching.filter((row) => PARTS.some((part) => inTerm[data[part][row]]) || inText[data.reason[row]] || inText[data.clue[row]]);
  }
  const distance = (row) => Math.abs(data.confidence[row] - data.threshold);
  if (byId("order").value) matching.sort((a, b) => distance(a) - distance(b));
  const cut = every.length < data.summary.candidates ? " most confident" : every.length < data.summary.facts ? " most suspect" : "";
  byId("shown").textContent = `${count(matching.length)} of the ${count(every.length)}${cut} decisions`;
  byId("rows").replaceChildren();
  showMore();
}

function download() {
  const lines = [...marks].map(([row, verdict]) =>
    JSON.stringify({ ...Object.fromEntries(PARTS.map((part) => [part, data.terms[data[part][row]]])), verdict }) + "\n");
  html("a", { href: URL.createObjectURL(new Blob(lines)), download: "labels.jsonl" }).click();
  unsaved = false;
}

function shortcut(label, control, value) {
  const apply = () => {
    byId(control).value = value;
    filter();
  };
  return html("button", { class: "link", onclick: apply }, label);
}

showTotals(["candidates", "facts", ...DECISIONS, "undecided", "written"].filter((total) => total in data.summary).map((total) => [total, data.summary[total]]));
if ("facts" in data.summary) byId("order").options[0].text = "Most suspect first";
byId("notes").append(...data.summary.notes.map((note) => html("p", {}, `Note: ${note}.`)));
byId("histogram").append(histogram());
byId("relations").append(table(["relation", ...DECISIONS], data.relations.map(([term, ...counts]) => [shortcut(data.names[term], "relation", term), ...counts])));
byId("clues").append(table(["clue", "rejected"], data.clues.map(([clue, n]) => [shortcut(clue, "search", `"${clue}"`), n])));
byId("relation").append(...data.relations.map(([term]) => html("option", { value: term }, data.names[term])));
for (const control of ["search", "decision", "relation", "order"]) byId(control).oninput = filter;
byId("more").onclick = showMore;
byId("download").onclick = download;
window.onbeforeunload = (event) => {
  if (unsaved) event.preventDefault();
};
filter();
