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

function table(header, rows) {
  const line = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, typeof cell === "number" ? count(cell) : cell)));
  if (!rows.length) return html("p", { class: "quiet" }, "None.");
  return html("table", {}, line("th", header), ...rows.map((row) => line("td", row)));
}

function showTotals(totals) {
  byId("totals").append(...totals.map(([name, n]) => html("div", {}, html("b", {}, count(n)), name)));
}
