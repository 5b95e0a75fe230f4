const DECISIONS = ["accepted", "rejected", "known"];
const PARTS = ["subject", "predicate", "object"];
const every = data.confidence.map((_, row) => row);
const name = (part, row) => data.names[data[part][row]];
const text = (column, row) => data.texts[data[column][row]];
const tripleOf = (row) => PARTS.map((part) => data.terms[data[part][row]]);
const keyOf = (row) => tripleOf(row).join(" ");
const sampling = new Map(data.questions);

async function post(path, body) {
  const answer = await fetch(new URL(path, location.origin), { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  const content = await answer.json();
  if (!answer.ok) throw new Error(typeof content.detail === "string" ? content.detail : answer.statusText);
  return content;
}

// The live page keeps its marks in the ledger. A file keeps them in the browser, for every page about the same graph.
const SHELF = `kgpop marks ${data.graph}`;
const marks = new Map();
for (const row of every) {
  if (data.verdict[row] >= 0) marks.set(keyOf(row), { triple: tripleOf(row), is_right: text("verdict", row) === "right" });
}
function shelved() {
  try {
    return data.live_as ? {} : JSON.parse(localStorage.getItem(SHELF) ?? "{}");
  } catch {
    return {};
  }
}
for (const [key, mark] of Object.entries(shelved())) marks.set(key, mark);

const markOf = (row) => marks.get(keyOf(row))?.is_right ?? null;
const given = () => [...marks.values()].filter((mark) => mark.is_right !== null);
const listeners = new Set();
let saving = Promise.resolve();

function setMark(row, isRight) {
  const [key, before] = [keyOf(row), marks.get(keyOf(row))];
  const mark = { triple: tripleOf(row), is_right: isRight, sampling: sampling.get(row) ?? before?.sampling ?? null };
  const show = () => listeners.forEach((listener) => listener());
  marks.set(key, mark);
  show();
  const keep = () => (data.live_as ? post("/marks", mark) : localStorage.setItem(SHELF, JSON.stringify({ ...shelved(), [key]: mark })));
  saving = saving.then(keep).catch((error) => {
    byId("message").textContent = `This mark will not outlast the page: ${error.message}`;
  });
}

function download() {
  const lines = given().map(({ triple: [subject, predicate, object], is_right, sampling }) =>
    JSON.stringify({ subject, predicate, object, verdict: is_right ? "true" : "false", sampling }) + "\n");
  html("a", { href: URL.createObjectURL(new Blob(lines)), download: "labels.jsonl" }).click();
}
