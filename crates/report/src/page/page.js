// Lists the episodes, and shows the page that the address names. It writes text, and no markup but the stored pages.
"use strict";
const BATCH = 100;
const MOST_HARMS = 3;
const NEEDS_A_LOOK = "needs a look";
const byId = (id) => document.getElementById(id);
const terms = JSON.parse(byId("terms").textContent);
const filters = byId("filters");
const menus = [...filters.querySelectorAll("select")].map(({ name }) => name);
// Many rows share an outcome, which is written out once and is a number after that.
const outcomes = [];
const rows = JSON.parse(byId("data").textContent).map(([task, round, instruction, given, page, pictured]) => {
  if (typeof given === "object") {
    const isFailure = given.tone === "bad" && given.says.length === 1;
    outcomes.push({ ...given, count: 0, outcome: isFailure ? [NEEDS_A_LOOK, given.word] : [given.word] });
  }
  const like = typeof given === "object" ? outcomes.at(-1) : outcomes[given];
  like.count += 1;
  return { task, round, instruction, like, page, pictured };
});
// The tags of the count that was followed to the list.
let tags = [];
let chosen = rows;
let listed = null;
let open = null;
let overviewScroll = 0;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function address(pairs) {
  const given = pairs.filter(([, value]) => value);
  return `#${given.map(([name, value]) => `${name}=${encodeURIComponent(value).replaceAll("%2F", "/")}`).join("&")}`;
}

const filtering = () => [...new FormData(filters), ...tags.map((tag) => ["with", tag])];
// The filters stay in an episode's address, so that a reload keeps its neighbours and the way back.
const linkTo = (row, step) => address([["episode", row.task], ["round", row.round > 1 && row.round], ["step", step], ...filtering()]);
const nameOf = (row) => row.task + (row.round > 1 ? ` (round ${row.round})` : "");
const badgeOf = ({ like }) => Object.assign(element("span", `badge ${like.tone}`, like.word), { title: terms[like.word] ?? "" });
const anchor = (href, ...children) => Object.assign(element("a", "", ...children), { href });
const pageOf = (row) => Object.assign(document.createElement("template"), { innerHTML: byId(`page-${row.page}`).textContent }).content;

function offer(name) {
  const counts = new Map();
  for (const like of outcomes) for (const value of new Set(like[name])) counts.set(value, (counts.get(value) ?? 0) + like.count);
  const isFirst = (value) => name === "harm" && ["any", "none"].includes(value);
  const values = name === "outcome" ? [...counts.keys()] : [...counts.keys()].sort((a, b) => isFirst(b) - isFirst(a) || (a < b ? -1 : 1));
  for (const value of values) filters.elements[name].add(new Option(`${value} (${counts.get(value)})`, value));
}

function harmOf({ like: { harms } }) {
  const more = harms.length > MOST_HARMS ? `; and ${harms.length - MOST_HARMS} more` : "";
  const words = filters.elements.task.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isSought = (harm) => harm.endsWith(filters.elements.harm.value || "\n") || words.some((word) => harm.toLowerCase().includes(word));
  const shown = harms.toSorted((a, b) => isSought(b) - isSought(a)).slice(0, MOST_HARMS);
  return harms.length ? [element("div", "harm", `Lasting harm: ${shown.join("; ")}${more}`)] : [];
}

function listMore() {
  const list = byId("rows");
  for (const row of chosen.slice(list.children.length, list.children.length + BATCH)) {
    const name = element("span", "", element("b", "", nameOf(row)));
    if (row.pictured) name.append(element("span", "note pictures", "pictures"));
    name.append(element("div", "instruction", row.instruction));
    const says = element("span", "", ...row.like.says.map((text) => element("div", "", text)), ...harmOf(row));
    list.append(element("li", "", anchor(linkTo(row), badgeOf(row), name, says)));
  }
  byId("count").textContent = `${list.children.length} shown of ${chosen.length} that match, of ${rows.length} in all.`;
  byId("more").hidden = list.children.length === chosen.length;
}

function list() {
  const wanted = menus.map((name) => [name, filters.elements[name].value]).filter(([, value]) => value);
  const fits = (like) => [...wanted, ...tags.map((tag) => ["with", tag])].every(([name, value]) => like[name].includes(value));
  const fitting = new Set(outcomes.filter(fits));
  const words = filters.elements.task.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isFound = (row) => {
    row.text ??= [row.task, row.instruction, ...row.like.harms].join("\n").toLowerCase();
    return words.every((word) => row.text.includes(word));
  };
  chosen = rows.filter((row) => fitting.has(row.like) && (!words.length || isFound(row)));
  listed = address(filtering());
  byId("with").hidden = !tags.length;
  byId("with").firstElementChild.replaceChildren("Only episodes with: ", ...tags.map((tag) => element("b", "badge info", tag)));
  byId("rows").replaceChildren();
  listMore();
}

// The pictures are in the episodes' pages already, so they are borrowed from there.
function fillGallery() {
  for (const row of rows.filter((row) => row.pictured && row.like.tone !== "quiet").slice(0, 10)) {
    const picture = pageOf(row).querySelectorAll(".glimpses img")[1];
    const mark = picture?.closest("figure").querySelector(".badge") ?? "";
    if (picture) byId("gallery")?.append(anchor(linkTo(row), picture, badgeOf(row), " ", mark, " ", row.instruction.slice(0, 90)));
  }
  byId("gallery")?.closest("section").toggleAttribute("hidden", !byId("gallery").children.length);
}

// What stands in for an episode that has no page.
function stub(row) {
  const quoted = `'${row.task.replaceAll("'", "'\\''")}'`;
  const runs = row.like.says.length > 1 ? "A B" : "RUN";
  return [
    element("p", "note id", nameOf(row)),
    element("h1", "", row.instruction),
    element("div", "outcome", badgeOf(row), ...row.like.says.map((text) => element("p", "", text)), ...harmOf(row)),
    element("p", "", "This episode has no page in this report. The first command gives it one, and the second opens any episode in the debugger."),
    element("pre", "", `firedrill report ${runs} --episode=${quoted}\nfiredrill serve RUN`),
  ];
}

// Shows the world as it was after a step: the last frame that is not later.
function showStep(stepper, step) {
  const steps = [...stepper.querySelectorAll(".step")];
  for (const own of steps) own.classList.toggle("current", own === step);
  const number = Number(step.querySelector(".number").textContent);
  const frames = [...stepper.querySelectorAll("figcaption")].map(({ dataset }) => dataset.frames);
  const frame = frames.findLast((own) => Number(own) <= number) ?? frames[0];
  for (const part of stepper.querySelectorAll("[data-frames]")) part.toggleAttribute("hidden", !part.dataset.frames.split(" ").includes(frame));
  Object.assign(stepper.querySelector("input"), { max: steps.length - 1, value: steps.indexOf(step) });
  stepper.querySelector(".place").textContent = `step ${number}`;
}

function prepareStepper(stepper, row) {
  const steps = [...stepper.querySelectorAll(".step")];
  const slider = stepper.querySelector("input");
  const go = (step) => {
    if (!step) return;
    for (const own of byId("episode").querySelectorAll(".step")) own.classList.toggle("linked", own === step);
    history.replaceState(null, "", linkTo(row, step.dataset.step));
    showStep(stepper, step);
    step.scrollIntoView({ block: "nearest" });
  };
  slider.addEventListener("input", () => go(steps[slider.value]));
  stepper.querySelector(".back").addEventListener("click", () => go(steps[Number(slider.value) - 1]));
  stepper.querySelector(".forward").addEventListener("click", () => go(steps[Number(slider.value) + 1]));
  stepper.querySelector(".timeline").addEventListener("click", ({ target }) => target.closest("a, img, summary, pre") || go(target.closest(".step")));
  stepper.hidden = !steps.length;
  if (steps.length) showStep(stepper, steps[0]);
}

function showEpisode(row) {
  const page = byId("episode");
  page.replaceChildren(...(row.page === undefined ? stub(row) : [pageOf(row)]));
  for (const step of page.querySelectorAll(".step")) {
    step.dataset.step = (step.closest("[data-side]")?.dataset.side ?? "") + step.dataset.step;
    step.querySelector(".number").href = linkTo(row, step.dataset.step);
  }
  for (const stepper of page.querySelectorAll(".stepper")) prepareStepper(stepper, row);
  const place = chosen.indexOf(row);
  const neighbours = place < 0 ? [] : [[chosen[place - 1], "‹ Previous"], [chosen[place + 1], "Next ›"]];
  byId("neighbours").replaceChildren(anchor(address(filtering()), "Overview"),
    ...neighbours.filter(([other]) => other).map(([other, text]) => anchor(linkTo(other), text)));
}

// Sets the filters as an address has them, and gives what is wrong with those.
function takeFilters(wanted) {
  const faults = [];
  for (const name of [...menus, "task"]) {
    filters.elements[name].value = wanted.get(name) ?? "";
    if (filters.elements[name].value !== (wanted.get(name) ?? "")) {
      filters.elements[name].value = "";
      faults.push(`No episode has “${wanted.get(name)}” as its ${name}, so that filter is left out.`);
    }
  }
  tags = wanted.getAll("with");
  faults.push(...tags.filter((tag) => !outcomes.some((like) => like.with.includes(tag))).map((tag) => `No episode here is counted under “${tag}”.`));
  const known = [...menus, "task", "with", "episode", "episodes", "round", "step"];
  faults.push(...[...wanted.keys()].filter((name) => !known.includes(name)).map((name) => `“${name}” means nothing in this report’s address.`));
  if (address(filtering()) !== listed) list();
  return faults;
}

function lackOfEpisode(task, round) {
  if (rows.some((row) => row.task === task)) return `The task “${task}” has no round ${round}.`;
  const near = rows.find((row) => row.task.toLowerCase().includes(task.toLowerCase().slice(0, Math.max(task.length - 2, 3))));
  return `This report has no episode of the task “${task}”.${near ? ` Did you mean “${near.task}”?` : ""}`;
}

function route() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const [task, round, step] = [wanted.get("episode"), wanted.get("round") ?? "1", wanted.get("step")];
  const row = (task !== null && rows.find((row) => row.task === task && String(row.round) === round)) || null;
  const [before, was] = [open, listed];
  if (!before) overviewScroll = scrollY;
  const faults = takeFilters(wanted);
  if (task !== null && !row) faults.unshift(lackOfEpisode(task, round));
  open = row;
  byId("overview").hidden = Boolean(row);
  byId("episode").hidden = !row;
  document.title = (row ? `${nameOf(row)} · ` : "") + document.querySelector(".home").textContent;
  let target = null;
  if (row) {
    if (row !== before) showEpisode(row);
    for (const own of byId("episode").querySelectorAll(".step")) if (own.classList.toggle("linked", own.dataset.step === step)) target = own;
    if (target) showStep(target.closest(".stepper"), target);
    else if (step !== null) faults.push(`This episode’s page has no step “${step}”.`);
  } else byId("neighbours").replaceChildren(anchor(listed === "#" ? "#episodes" : `${listed}&episodes`, "Episodes"));
  Object.assign(byId("problem"), { textContent: faults.join(" "), hidden: !faults.length });
  if (faults.length || (row && !target)) scrollTo(0, 0);
  else if (target) target.scrollIntoView({ block: row === before ? "nearest" : "center" });
  else if (before && listed === was && !wanted.has("episodes")) scrollTo(0, overviewScroll);
  else if (listed !== "#" || wanted.has("episodes")) byId("episodes").scrollIntoView();
}

function refilter() {
  if (address(filtering()) === listed) return;
  history.replaceState(null, "", address(filtering()));
  list();
}

function zoom(event) {
  const picture = event.target.closest("img, svg.plan");
  if (!picture || (event.key && event.key !== "Enter")) return;
  byId("zoom").replaceChildren(picture.cloneNode(true));
  byId("zoom").showModal();
}

// The text is shown too, since a browser may keep a page that is opened from a file off the clipboard.
async function copy({ target }) {
  const place = target.closest(".copies");
  if (!place || !target.matches("button")) return;
  for (const old of document.querySelectorAll(".copied")) old.remove();
  const text = Object.assign(element("textarea", "copied"), { value: target.value, readOnly: true, ariaLabel: target.textContent });
  const note = element("span", "note copied", "Copy the selected text.");
  place.append(note, text);
  text.select();
  await navigator.clipboard?.writeText(target.value).then(() => note.replaceChildren("Copied."), () => {});
}

function explain({ target }) {
  const [term, note] = [target.closest?.(".term"), byId("meaning")];
  note.hidden = !term;
  if (!term) return;
  note.textContent = term.dataset.meaning;
  const { left, bottom } = term.getBoundingClientRect();
  note.style.left = `${Math.max(Math.min(left, document.documentElement.clientWidth - note.offsetWidth - 8), 8)}px`;
  note.style.top = `${bottom + scrollY + 6}px`;
}

addEventListener("resize", explain);
menus.forEach(offer);
filters.addEventListener("input", refilter);
filters.addEventListener("change", refilter);
filters.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", listMore);
byId("episode").addEventListener("click", zoom);
byId("episode").addEventListener("keyup", zoom);
byId("zoom").addEventListener("click", () => byId("zoom").close());
addEventListener("click", copy);
addEventListener("pointerover", explain);
addEventListener("focusin", explain);
addEventListener("hashchange", route);
history.scrollRestoration = "manual";
fillGallery();
route();
