// Shows what the address names, keeps the address at the moment that is shown, and follows the run.
import { refreshList, showList } from "./list.js";
import { Pane } from "./pane.js";
import { save } from "./saving.js";
import { address, ask, byId, fill, latestOnly, tell, Unreachable } from "./server.js";
import { closeForm, onBranch, openForm } from "./what_if.js";

const POLL_MILLISECONDS = 700;
// Browsers refuse to have the address replaced very often.
const ADDRESS_MILLISECONDS = 150;
const TITLE = document.title;
let recorded = null;
let branch = null;
// The pane that the keys move, and whose moment the address holds.
let active = null;
let addressTimer = 0;
let isUnreachable = false;

const complain = (error) => tell(byId("problem"), error.message);

function addressOf(number, stop) {
  const { episode, round, run } = recorded.key;
  return address({ episode, round: round > 1 && round, run, branch: number, step: stop?.step, early: Number(stop?.early.toFixed(2)) || null });
}

function keepTogether(leader) {
  const other = leader === recorded ? branch : recorded;
  if (other?.stops.length && leader.stop && byId("together").checked) other.show(other.indexNear(leader.stop));
}

async function openPane(key) {
  const pane = new Pane(key);
  await pane.load();
  pane.addEventListener("fork", ({ detail }) => openForm(pane, detail).catch(complain));
  pane.addEventListener("moved", () => {
    active = pane;
    keepTogether(pane);
    clearTimeout(addressTimer);
    const [from, to] = [location.hash, addressOf(branch?.key.branch, (branch ?? recorded).stop)];
    addressTimer = setTimeout(() => location.hash === from && history.replaceState(null, "", to), ADDRESS_MILLISECONDS);
  });
  pane.root.addEventListener("pointerdown", () => {
    active = pane;
  });
  return pane;
}

async function drawHeading() {
  fill(byId("heading"), recorded.episode.heading);
  const answer = await ask("comparison", { key: (branch ?? recorded).key });
  fill(byId("branches"), answer.branches);
  fill(byId("differences"), answer.table ?? "");
  byId("comparison").hidden = !answer.table;
}

// Goes to the moment that the address names, and says what is wrong with that if anything is.
function goToMoment(pane, wanted) {
  if (!pane.stops.length) return pane.episode.live ? null : "This episode has no steps, since it was skipped or could not begin.";
  const [last, step] = [pane.stops.at(-1).step, wanted.get("step")];
  const isThere = /^\d+$/.test(step) && Number(step) <= last;
  pane.show(isThere ? pane.indexOf(Number(step), Number(wanted.get("early")) || 0) : pane.indexOf(pane.episode.start));
  keepTogether(pane);
  return step === null || isThere ? null : `This episode has no step “${step}”. Its steps go from 0 to ${last}.`;
}

async function showEpisode(wanted) {
  const [round, number] = ["round", "branch"].map((name) => {
    const text = wanted.get(name);
    if (text !== null && !/^\d{1,9}$/.test(text)) throw new Error(`The ${name} in this address must be a number, not “${text}”.`);
    return Number(text);
  });
  const key = { run: wanted.get("run") ?? "", episode: wanted.get("episode"), round: round || 1 };
  if (JSON.stringify(key) !== JSON.stringify(recorded?.key)) {
    [recorded, branch] = [null, null];
    closeForm();
    recorded = await openPane(key);
    scrollTo(0, 0);
  }
  let lost = null;
  if (number !== branch?.key.branch) {
    branch = number ? await openPane({ ...key, branch: number }).catch((error) => { lost = error.message; }) : null;
  }
  await drawHeading();
  document.title = `${key.episode} · ${TITLE}`;
  byId("episode").hidden = false;
  byId("panes").classList.toggle("two", Boolean(branch));
  byId("panes").replaceChildren(...[recorded, branch].filter(Boolean).map((pane) => pane.root));
  active = branch ?? recorded;
  if (branch && !byId("together").checked) recorded.show(recorded.index);
  tell(byId("problem"), [lost, goToMoment(active, wanted)].filter(Boolean).join(" "));
}

const route = latestOnly(async () => {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const isEpisode = wanted.has("episode");
  byId("overview").hidden = isEpisode;
  byId("back").hidden = !isEpisode;
  try {
    if (isEpisode) return await showEpisode(wanted);
  } catch (error) {
    complain(error);
  }
  [recorded, branch, active] = [null, null, null];
  byId("episode").hidden = true;
  byId("panes").replaceChildren();
  document.title = TITLE;
  if (!isEpisode) await showList(wanted);
});

async function follow() {
  try {
    if (!byId("overview").hidden) await refreshList();
    else if (recorded?.episode.live && (await recorded.load())) await drawHeading();
    if (isUnreachable) tell(byId("problem"));
    isUnreachable = false;
  } catch (error) {
    isUnreachable = error instanceof Unreachable;
    complain(error);
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

onBranch((number) => {
  location.hash = addressOf(number);
  scrollTo(0, 0);
});
byId("branches").addEventListener("click", ({ target }) => {
  const chosen = target.closest("[data-branch]");
  if (chosen) location.hash = addressOf(chosen.dataset.branch, chosen.dataset.branch ? null : recorded.stop);
});
byId("comparison").addEventListener("click", ({ target }) => target.dataset.save && save(branch.key, target.dataset.save));
byId("together").addEventListener("change", () => keepTogether(active));
addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction || !active || event.altKey || event.metaKey || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  active.moveBy(direction);
});
addEventListener("hashchange", route);
route().then(follow);
