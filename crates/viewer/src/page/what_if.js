// The form that makes a branch.
import { ask, byId, fill, tell } from "./server.js";

const form = byId("what-if");
const fields = form.elements;
const problem = form.querySelector(".problem");
const FIRST_CALL = { step: 0, early: 0 };
// What is being forked: its key, and the first event that the branch does not keep.
let fork = null;

export function closeForm() {
  form.hidden = true;
  fork = null;
}

// Rules that have been typed stay when the fork is moved, since they belong to no step.
async function forkAt(key, shot) {
  const answer = await ask("form", { key, shot });
  const isSame = fork && JSON.stringify(fork.key) === JSON.stringify(key);
  for (const name of isSame ? ["calls", "response"] : ["calls", "response", "responder", "delay", "rules", "without"]) {
    fields[name].value = answer.form[name];
  }
  fork = { key, from: answer.form.from };
  fill(byId("about"), answer.about);
  fill(byId("tools"), answer.tools);
  byId("restart").hidden = fork.from <= 1;
  tell(problem);
}

// A change of rules may matter at any call, so it forks at the first unless the form is open already.
export async function openForm(pane, { edit, off }) {
  const isOfRules = edit || off;
  if (!(isOfRules && fork?.key === pane.key)) await forkAt(pane.key, isOfRules ? FIRST_CALL : pane.shot);
  if (edit && !fields.rules.value.split(/\s+/).includes(`@${edit}`)) {
    fields.rules.value = `${fields.rules.value}\n\n${await ask("rule", { key: pane.key, id: edit })}`.trim();
  }
  if (off && !fields.without.value.split(/[ ,@]+/).includes(off)) fields.without.value = `${fields.without.value} ${off}`.trim();
  form.hidden = false;
  form.scrollIntoView({ block: "nearest" });
  fields[edit ? "rules" : off ? "without" : "calls"].focus({ preventScroll: true });
}

export function onBranch(show) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const run = form.querySelector("[type=submit]");
    const label = run.textContent;
    Object.assign(run, { disabled: true, textContent: "Running…" });
    try {
      const filled = { ...Object.fromEntries(new FormData(form)), from: fork.from, delay: fields.delay.valueAsNumber };
      const branch = await ask("branch", { key: fork.key, form: filled });
      closeForm();
      show(branch);
    } catch (error) {
      tell(problem, error.message);
    }
    Object.assign(run, { disabled: false, textContent: label });
  });
}

fields.response.addEventListener("input", () => {
  fields.responder.value = "calls";
});
byId("cancel").addEventListener("click", closeForm);
byId("restart").addEventListener("click", () => forkAt(fork.key, FIRST_CALL).catch((error) => tell(problem, error.message)));
