"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");
const shortened = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

// Children that are strings become text nodes, so no label is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// A click on a heading sorts by its column, and a second one turns the order round.
function table(header, rows) {
  if (!rows.length) return html("p", { class: "quiet" }, "None.");
  const lines = rows.map((cells) => [cells, html("tr", {}, ...cells.map((cell) => html("td", {}, typeof cell === "number" ? count(cell) : cell)))]);
  const body = html("tbody", {}, ...lines.map(([, line]) => line));
  const compare = (a, b) => (typeof a === "number" ? a - b : (a.textContent ?? a).localeCompare(b.textContent ?? b));
  function sort(column) {
    const way = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[column].setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
    body.append(...lines.sort(([a], [b]) => way * compare(a[column], b[column])).map(([, line]) => line));
  }
  const headings = header.map((title, column) => html("th", {}, html("button", { class: "link", onclick: () => sort(column) }, title)));
  return html("table", {}, html("thead", {}, html("tr", {}, ...headings)), body);
}

function showTotals(totals) {
  byId("totals").append(...totals.map(([name, n]) => html("div", {}, html("b", {}, count(n)), name)));
}
