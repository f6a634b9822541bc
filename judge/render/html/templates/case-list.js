const byId = (id) => document.getElementById(id);
const { rows: stored, parts, first } = JSON.parse(byId("case-data").textContent);
const [list, search, more] = ["rows", "search", "more"].map(byId);
const menus = [...document.querySelectorAll(".filters select")];
const written = [...list.children];
const rows = stored.map(([anchor, facets, text, html], index) => ({ anchor, facets, text, html, node: written[index] }));
let matches = rows;
let applied;

// Case, accents and kinds of apostrophe don't count in a search.
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/ı/g, "i").replace(/[‘’]/g, "'");

// Only ever given what the templates rendered, in which all outside text is escaped.
function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

function nodeOf(row) {
  row.node ??= parse(row.html).firstElementChild;
  for (const slot of row.node.querySelectorAll("slot")) slot.replaceWith(parse(parts[slot.name]));
  return row.node;
}

function showMore(step = 100) {
  const nodes = matches.slice(list.children.length, list.children.length + step).map(nodeOf);
  list.append(...nodes);
  const [shown, found, all] = [list.children, matches, rows].map((items) => items.length.toLocaleString("en"));
  const noun = matches.length === 1 ? "case" : "cases";
  const counted = matches.length === rows.length ? `${all} ${noun}` : `${found} matching ${noun}, out of ${all}`;
  byId("count").textContent = matches.length ? `Showing ${shown} of ${counted}` : "No case matches.";
  more.hidden = list.children.length === matches.length;
  return nodes;
}

function show(found) {
  [matches, applied] = [found, chosen()];
  list.replaceChildren();
  showMore(first);
}

const chosen = () => JSON.stringify([search, ...menus].map((field) => field.value));

function filter() {
  const terms = fold(search.value).split(/\s+/).filter(Boolean);
  const facets = menus.filter((menu) => menu.value).map((menu) => Number(menu.value));
  const has = (row, term) => (row.folded ??= fold(row.text)).includes(term);
  show(rows.filter((row) => facets.every((facet) => row.facets.includes(facet)) && terms.every((term) => has(row, term))));
}

function reveal(hash) {
  const row = rows.find(({ anchor }) => `#${anchor}` === hash);
  if (!row) return;
  if (!row.node?.isConnected) {
    for (const field of [search, ...menus]) field.value = "";
    show([row, ...rows.filter((other) => other !== row)]);
  }
  row.node.open = true;
  row.node.scrollIntoView();
  row.node.firstElementChild.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const move = { j: 1, k: -1 }[event.key];
  if (event.key === "/") {
    event.preventDefault();
    search.focus();
  } else if (move) {
    const next = [...list.children].indexOf(event.target.closest(".case")) + move;
    if (next === list.children.length) showMore();
    list.children[next]?.firstElementChild.focus();
  }
}

function jumpToTurn(button) {
  const turn = button?.closest(".sides").querySelector(`[data-turn="${button.value}"]`);
  turn?.scrollIntoView();
  turn?.focus({ preventScroll: true });
}

list.addEventListener("click", (event) => jumpToTurn(event.target.closest(".jump")));
for (const field of [search, ...menus]) field.addEventListener("input", filter);
more.addEventListener("click", () => showMore()[0].firstElementChild.focus());
document.addEventListener("keydown", onKey);
// A second click on the same link changes no hash.
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash));
addEventListener("hashchange", () => reveal(location.hash));
// After Back, the browser fills the fields in again once this script has run, and sends no input event.
addEventListener("pageshow", () => setTimeout(() => chosen() !== applied && filter()));
document.querySelector(".filters").hidden = false;
filter();
reveal(location.hash);
