// The trial browser; browser.py packs its data. Every text reaches the page as textContent, never as markup.
const PAGE_SIZE = 25;
const MOST_LEVELS = 200;
const CHUNKS_KEPT = 30;
const SHOWN_IN_BADGE = ["transition", "answer", "status"];
const byId = (id) => document.getElementById(id);

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function unpack(name) {
  const text = atob(byId(`data-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const index = await unpack("index");
const chunks = new Map();
const chosen = new Map();
let matches = [];
let page = 0;
let latestDrawing = 0;

async function load(position) {
  const number = index.starts.findLastIndex((start) => start <= position);
  if (!chunks.has(number)) chunks.set(number, unpack(`chunk-${number}`));
  const unpacking = chunks.get(number);
  if (chunks.size > CHUNKS_KEPT) chunks.delete(chunks.keys().next().value);
  const { lines, trials } = await unpacking;
  const [id, preview, turns] = trials[position - index.starts[number]];
  const levels = new Map(index.facets.map((facet) => [facet.name, facet.levels[facet.codes[position]]]));
  return { id, preview: lines[preview], turns, lines, levels };
}

function transcript({ turns, lines, levels }) {
  if (!turns.length) {
    const file = `results/${levels.get("agent")}/${levels.get("part")}.jsonl`;
    return [element("p", `This transcript would make the page too large. It is in ${file}.`, "note")];
  }
  return turns.flatMap(([label, kind, ...text]) => [
    element("p", lines[label], "note"),
    element("pre", text.map((line) => lines[line]).join("\n"), lines[kind]),
  ]);
}

function row(trial) {
  const { levels } = trial;
  const answer = levels.get("answer");
  const outcome = answer === "none" ? levels.get("status") : levels.get("transition") ?? answer;
  const facts = [...levels]
    .filter(([name, level]) => level !== undefined && !SHOWN_IN_BADGE.includes(name))
    .map(([name, level]) => `${name}: ${level}`);
  const summary = element("summary");
  summary.append(element("span", outcome, `badge ${answer}`), trial.preview, element("small", [...facts, trial.id].join(" · ")));
  const details = element("details");
  details.append(summary);
  summary.addEventListener("click", () => details.append(...transcript(trial)), { once: true });
  return details;
}

async function show(wanted) {
  const drawing = ++latestDrawing;
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  page = Math.min(Math.max(wanted, 0), pages - 1);
  const trials = await Promise.all(matches.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map(load));
  if (drawing !== latestDrawing) return;
  byId("trials").replaceChildren(...trials.map(row));
  Object.assign(byId("page"), { value: page + 1, max: pages });
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages - 1;
  const [all, some, last] = [index.size, matches.length, pages].map((count) => count.toLocaleString("en"));
  byId("count").textContent = `of ${last} · ${some} of ${all} trials`;
}

function filter() {
  matches = Array.from({ length: index.size }, (_, position) => position);
  for (const [facet, code] of chosen) matches = matches.filter((position) => facet.codes[position] === code);
  show(0);
}

for (const facet of index.facets.filter((each) => each.levels.length <= MOST_LEVELS)) {
  const options = facet.levels.map((level, code) => new Option(level, code));
  options.sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
  const select = Object.assign(element("select"), { name: facet.name });
  select.append(new Option("any", ""), ...options);
  select.addEventListener("change", () => {
    if (select.value === "") chosen.delete(facet);
    else chosen.set(facet, Number(select.value));
    filter();
  });
  const label = element("label", facet.name);
  label.append(select);
  byId("filters").append(label);
}
byId("previous").addEventListener("click", () => show(page - 1));
byId("next").addEventListener("click", () => show(page + 1));
byId("page").addEventListener("change", (event) => show(Math.trunc(event.target.value) - 1));
filter();
