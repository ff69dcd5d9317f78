// The dialog that saves a branch as a file.
import { ask, byId, tell } from "./server.js";

const MOST_SHOWN = 20000;
const dialog = byId("saved");
const find = (selector) => dialog.querySelector(selector);
let wholeText = "";

function offer(link, { name, text }) {
  URL.revokeObjectURL(link.href);
  Object.assign(link, { download: name, href: URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })) });
}

export async function save(key, kind) {
  const file = await ask("save", { key, kind }).catch((error) => ({ error: error.message }));
  find("h2").textContent = file.name ?? "This branch cannot be saved in this form";
  tell(find(".problem"), file.error);
  for (const part of dialog.querySelectorAll(".file")) part.hidden = Boolean(file.error);
  tell(find(".other"), file.other && `Download ${file.other.name} too`);
  if (file.other) offer(find(".other"), file.other);
  if (!file.error) {
    wholeText = file.text;
    find("pre").textContent = wholeText.length > MOST_SHOWN ? `${wholeText.slice(0, MOST_SHOWN)}…` : wholeText;
    find("code").textContent = file.command;
    find(".copy").textContent = "Copy the text";
    tell(find(".remark"), file.note);
    offer(find(".primary"), file);
  }
  dialog.showModal();
}

find(".copy").addEventListener("click", async ({ target }) => {
  target.textContent = await navigator.clipboard.writeText(wholeText).then(() => "Copied", () => "The browser does not allow copying");
});
find(".close").addEventListener("click", () => dialog.close());
