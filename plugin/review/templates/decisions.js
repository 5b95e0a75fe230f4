const PAGE = 100;
const isAudit = data.state === "audit";
let matching = [];

function rowOf(row) {
  const buttons = [true, false].map((isRight) => html("button", {
    class: String(isRight), "aria-label": `This triple is ${isRight}`, onclick: () => setMark(row, markOf(row) === isRight ? null : isRight),
  }, String(isRight)));
  const details = html("details", { ontoggle: () => details.children.length === 1 && details.append(evidence(row)) },
    html("summary", {},
      html("span", { class: text("decision", row) }, text("decision", row)),
      html("span", { class: "quiet" }, data.confidence[row].toFixed(2)),
      html("span", {}, ...tripleInWords(row, "", false))));
  return html("div", { class: "row" }, details, ...buttons);
}

function showMarks() {
  [...byId("rows").children].forEach((shown, n) => {
    for (const button of shown.querySelectorAll(":scope > button")) button.setAttribute("aria-pressed", String(markOf(matching[n])) === button.className);
  });
  byId("download").disabled = !given().length;
  byId("download").textContent = `Download labels (${given().length})`;
}

function showMore() {
  const from = byId("rows").children.length;
  byId("rows").append(...matching.slice(from, from + PAGE).map(rowOf));
  byId("more").hidden = from + PAGE >= matching.length;
  showMarks();
}

const searchableTerms = data.terms.map((term, n) => folded(`${data.names[n]}\n${term}`));
const searchableTexts = data.texts.map(folded);
const distance = (row) => Math.abs(data.confidence[row] - byId("threshold").value);
const ORDERS = { near: (a, b) => distance(a) - distance(b), subject: (a, b) => name("subject", a).localeCompare(name("subject", b)) };

function filter() {
  const [decision, relation] = [byId("decision").value, byId("relation").value];
  matching = every.filter((row) =>
    (relation === "" || data.predicate[row] === Number(relation)) &&
    (decision === "" || text("decision", row) === decision || (decision === "marked" && markOf(row) !== null) ||
      (decision === "undecided" && text("reason", row).startsWith(decision))));
  // Each word must be somewhere in the row. Within quotes, a phrase is one word.
  for (const [, phrase, word] of folded(byId("search").value).matchAll(/"([^"]+)"|(\S+)/g)) {
    const [inTerm, inText] = [searchableTerms, searchableTexts].map((all) => all.map((one) => one.includes(phrase ?? word)));
    matching = matching.filter((row) => PARTS.some((part) => inTerm[data[part][row]]) || ["reason", "clue", "text"].some((column) => inText[data[column][row]]));
  }
  if (byId("order").value) matching.sort(ORDERS[byId("order").value]);
  const cut = every.length < (data.summary.candidates ?? data.summary.facts) ? (isAudit ? " most suspect" : " most confident") : "";
  byId("shown").textContent = `${count(matching.length)} of the ${count(every.length)}${cut} decisions`;
  byId("rows").replaceChildren();
  showMore();
}

// Those that no clue keeps out. At another threshold some of them may conflict, so the count is then a rough one.
const free = every.filter((row) => data.verdict[row] < 0 && data.clue[row] < 0 && text("decision", row) !== "known" && data.confidence[row] > 0);

function showOutlook() {
  const threshold = Number(byId("threshold").value);
  const taken = free.filter((row) => data.confidence[row] >= threshold);
  const expected = taken.reduce((sum, row) => sum + data.confidence[row], 0) / taken.length;
  const share = taken.length ? `, of which kgpop expects ${Math.round(100 * expected)}% to be true` : "";
  byId("outlook").textContent = `${threshold.toFixed(2)}: about ${count(taken.length)} without a verdict${share}`;
}

async function write() {
  byId("write").disabled = true;
  try {
    await saving;
    const summary = await post("/write", { batch: data.live_as, min_confidence: Number(byId("threshold").value) });
    byId("message").textContent = summary.run ? `${count(summary.written)} triples written in run ${summary.run}.` : "There was nothing new to write.";
  } catch (error) {
    byId("message").textContent = `Nothing was written: ${error.message}`;
  }
  byId("write").disabled = false;
}

function shortcut(label, control, value) {
  const apply = () => {
    byId(control).value = value;
    filter();
  };
  return html("button", { class: "link", onclick: apply }, label);
}

const { estimate, low, high } = data.summary.precision ?? {};
const percent = (share) => `${Math.round(100 * share)}%`;
const states = { audit: "an audit, which changes nothing", "dry run": "a dry run: nothing is written", written: data.summary.run ? `written as run ${data.summary.run}` : "nothing new was written" };
byId("heading").textContent = [`Graph: ${data.graph}`, data.inputs.length && `input: ${data.inputs.join(", ")}`, data.live_as ? "live: marks are kept at once" : states[data.state]].filter(Boolean).join(" · ");
showTotals(["candidates", "facts", ...DECISIONS, "undecided", "written"].filter((total) => total in data.summary).map((total) => [total, data.summary[total]]));
byId("notes").append(...data.summary.notes.map((note) => html("p", {}, `Note: ${note}.`)));
if (low !== undefined) byId("notes").append(html("p", {}, `By your verdicts, ${percent(estimate)} of the rest that is accepted is true (${percent(low)} to ${percent(high)}).`));
byId("histogram").append(histogram());
byId("relations").append(table(["relation", ...DECISIONS], data.relations.map(([term, ...counts]) => [shortcut(data.names[term], "relation", term), ...counts])));
byId("clues").append(table(["clue", "rejected"], data.clues.map(([clue, n]) => [shortcut(clue, "search", `"${clue}"`), n])));
byId("relation").append(...data.relations.map(([term]) => html("option", { value: term }, data.names[term])));
if (isAudit) byId("order").options[0].text = "Most suspect first";
for (const control of ["search", "decision", "relation", "order"]) byId(control).oninput = filter;
byId("cut").hidden = isAudit;
byId("threshold").value = data.threshold;
byId("threshold").oninput = showOutlook;
byId("write").hidden = byId("rejudge").hidden = !data.live_as;
byId("write").onclick = write;
byId("rejudge").onclick = () => saving.then(() => location.reload());
byId("more").onclick = showMore;
byId("download").onclick = download;
listeners.add(showMarks);
showOutlook();
filter();
