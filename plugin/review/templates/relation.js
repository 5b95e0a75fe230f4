const SIDES = ["subject", "object"];
const roleName = (role) => `${SIDES[role % 2]} of ${data.relations[role >> 1].name}`;
const entities = (role) => data.relations[role >> 1].sizes[role % 2];
const NEAR_MISSES = 30;

// Why two roles that hardly meet have no hard exclusion.
function shortfall(role, other, shared) {
  const fewer = Math.min(entities(role), entities(other));
  if (shared > Math.max(0.005 * fewer, fewer >= 20 ? 1 : 0)) return "too many entities have both";
  if (fewer < 10) return "one of them has under 10 entities";
  const expected = (entities(role) * entities(other)) / data.totals.entities;
  if (fewer < 100 && expected < 7) return `by chance they would share only ${expected.toFixed(1)}`;
  return shared ? "some entities have both, and their other relations are too alike" : "their entities' other relations are too alike";
}

function exclusions(role) {
  const overlaps = new Map(data.relations[role >> 1].overlaps[role % 2]);
  const rows = [...data.relations[role >> 1].grades[role % 2]]
    .map((grade, other) => ({ grade: Number(grade), other, shared: overlaps.get(other) ?? 0 }))
    .filter(({ other, shared }) => other !== role && entities(other) && shared <= Math.max(1, 0.1 * Math.min(entities(role), entities(other))))
    .sort((a, b) => entities(b.other) - entities(a.other));
  const part = (title, grade, most) => {
    const some = rows.filter((row) => row.grade === grade);
    const cells = some.slice(0, most).map(({ other, shared }) => [roleName(other), entities(other), shared, ...(grade < 2 ? [shortfall(role, other, shared)] : [])]);
    return html("details", grade === 2 ? { open: "" } : {}, html("summary", {}, `${title}: ${count(cells.length)}`),
      html("div", { class: "scroll" }, table(["role", "entities", "have both", ...(grade < 2 ? [grade ? "why not hard" : "why not"] : [])], cells)));
  };
  return [part("Hard exclusions", 2), part("Soft exclusions", 1), part("Near misses, the largest", 0, NEAR_MISSES)];
}

function showRelation(number) {
  const relation = data.relations[number];
  const sides = SIDES.flatMap((_, side) => (relation.sizes[side]
    ? [html("h3", {}, `${roleName(2 * number + side)}: ${count(relation.sizes[side])} entities`), html("p", {}, relation.limits[side]), ...exclusions(2 * number + side)]
    : []));
  byId("relation").replaceChildren(
    html("h2", {}, relation.name), html("p", { class: "quiet" }, `${relation.term}, ${count(relation.triples)} triples`),
    table(["clue", "grade", "evidence"], relation.rules), ...sides);
}

const searchable = data.relations.map(({ name, term }) => folded(`${name} ${term}`));
byId("search").oninput = () => {
  const sought = folded(byId("search").value.trim());
  const isExact = (n) => folded(data.relations[n].name) === sought;
  const found = sought ? searchable.flatMap((text, n) => (text.includes(sought) ? [n] : [])).sort((a, b) => isExact(b) - isExact(a)) : [];
  byId("found").replaceChildren(...found.slice(0, 20).map((n) => html("button", { onclick: () => showRelation(n) }, data.relations[n].name)));
  if (found.length) showRelation(found[0]);
  else byId("relation").replaceChildren(sought && "No relation has that name.");
};
