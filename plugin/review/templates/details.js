// Only an http or https address becomes a link.
function linked(term, label) {
  const address = /^[<"](https?:\/\/[^\s<>"\\]+)[>"]$/i.exec(term)?.[1];
  return address ? html("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, label) : label;
}

function tripleInWords(row, prefix = "", links = true) {
  const end = (part) => (links ? linked(data.terms[data[prefix + part][row]], name(prefix + part, row)) : name(prefix + part, row));
  return [end("subject"), " ", html("i", {}, name(prefix + "predicate", row)), " ", end("object")];
}

// The text, with each end's name marked or, where it is not there whole, its longer words.
function highlighted(row) {
  const letters = [...text("text", row)];
  const plain = letters.map(folded);
  const owner = plain.flatMap((part, n) => Array(part.length).fill(n));
  const [sought, side] = [plain.join(""), letters.map(() => "")];
  function mark(part, word) {
    let found = false;
    for (let at = word ? sought.indexOf(word) : -1; at >= 0; at = sought.indexOf(word, at + 1)) {
      const [from, to] = [owner[at], owner[at + word.length - 1] + 1];
      if (!side.slice(from, to).some(Boolean)) found = Boolean(side.fill(part, from, to));
    }
    return found;
  }
  const ends = ["subject", "object"].map((part) => [part, folded(name(part, row))]).sort((a, b) => b[1].length - a[1].length);
  for (const [part, whole] of ends.filter(([part, whole]) => !mark(part, whole))) {
    whole.match(/[\p{L}\p{N}]{4,}/gu)?.forEach((word) => mark(part, word));
  }
  const runs = [];
  letters.forEach((letter, n) => (n && side[n] === side[n - 1] ? (runs.at(-1)[1] += letter) : runs.push([side[n], letter])));
  return html("blockquote", {}, ...runs.map(([part, words]) => (part ? html("mark", { class: part }, words) : words)));
}

function effectsOf(row) {
  const pairs = data.effects[row] ?? [];
  return pairs.filter((_, n) => n % 2 === 0).map((title, n) => {
    const odds = pairs[2 * n + 1] / 10;
    const kind = odds > 0 ? "accepted" : "rejected";
    return html("div", { class: "effect" }, data.titles[title], html("span", { class: kind }, odds > 0 ? "for" : "against"),
      html("b", { class: kind, style: `width: ${Math.min(100, 30 * Math.abs(odds))}%`, title: `${odds} in log-odds` }));
  });
}

const line = (title, ...parts) => (parts.some(Boolean) ? [html("p", {}, html("b", {}, title + " "), ...parts)] : []);

// What a person needs to tell whether it is true, without kgpop's opinion.
function grounds(row) {
  const unlisted = data.source_count[row] - data.sources[row].length;
  // A sentence without a source is its own.
  const others = data.sources[row].filter((n) => data.texts[n].slice(1, -1) !== data.texts[data.text[row]]);
  const sources = others.flatMap((n, place) => [place ? ", " : "", linked(data.texts[n], data.texts[n].slice(1, -1))]);
  return [
    ...(text("text", row) ? [highlighted(row)] : []),
    ...line("Sources:", ...sources, unlisted ? ` and ${count(unlisted)} more` : ""),
  ];
}

function evidence(row) {
  const lost = data.rival_subject[row] >= 0;
  return html("div", { class: "evidence" },
    html("p", { class: "triple" }, ...tripleInWords(row)),
    ...grounds(row),
    ...line("Why:", text("reason", row)),
    ...(lost ? [...line("Lost to:", ...tripleInWords(row, "rival_")), conflict(row)] : []),
    ...effectsOf(row),
    ...line("Extractor:", text("extractor", row)),
    ...line("Links:", text("links", row)),
    html("p", { class: "quiet" }, keyOf(row)));
}
