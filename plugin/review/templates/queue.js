const queue = [...sampling.keys()];
const unanswered = (from) => queue.findIndex((row, n) => n >= from && markOf(row) === null);
let place = 0;

function ask(wanted) {
  place = wanted < 0 ? queue.length : Math.min(wanted, queue.length);
  const row = queue[place];
  const done = data.live_as ? "Judge again, or write the run." : "Download the labels, and give them to the next run with --labels.";
  byId("question").replaceChildren(...(row === undefined ? [html("p", {}, `No more questions. ${done}`)] : [
    html("p", { class: "triple" }, ...tripleInWords(row)),
    ...grounds(row),
    html("details", {}, html("summary", { class: "quiet" }, "What kgpop makes of it"), ...line("Why:", text("reason", row)), ...effectsOf(row)),
  ]));
  showAnswers();
}

function showAnswers() {
  const row = queue[place];
  byId("progress").textContent = `${queue.filter((one) => markOf(one) !== null).length} of ${queue.length} answered`;
  for (const id of ["true", "false"]) byId(id).setAttribute("aria-pressed", row !== undefined && String(markOf(row)) === id);
  for (const id of ["true", "false", "skip"]) byId(id).disabled = row === undefined;
  byId("back").disabled = place === 0;
}

function answer(isRight) {
  setMark(queue[place], isRight);
  ask(unanswered(place + 1));
}

byId("true").onclick = () => answer(true);
byId("false").onclick = () => answer(false);
byId("skip").onclick = () => ask(place + 1);
byId("back").onclick = () => ask(place - 1);
document.onkeydown = (event) => {
  const button = byId({ t: "true", f: "false", s: "skip", b: "back" }[event.key.toLowerCase()]);
  const isTyping = event.target.matches("input[type=search], select");
  if (queue.length && !(isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey)) button?.click();
};
listeners.add(showAnswers);
byId("queue").hidden = !queue.length;
ask(unanswered(0));
