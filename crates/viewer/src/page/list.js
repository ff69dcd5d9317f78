// The list of episodes and its filters, which are kept in the page's address.
import { address, ask, byId, fill, latestOnly, tell } from "./server.js";

const BATCH = 100;
const form = byId("filters");
let filter = { search: "", outcome: "", in: "" };
let most = BATCH;

function offer(name, counts) {
  const select = form.elements[name];
  const all = { ...(filter[name] && { [filter[name]]: 0 }), ...counts };
  const options = [new Option("all", ""), ...Object.entries(all).map(([value, count]) => new Option(`${value} (${count})`, value))];
  // A menu that is open would close if it were filled again.
  if (options.map(({ text }) => text).join() !== [...select.options].map(({ text }) => text).join()) select.replaceChildren(...options);
  select.value = filter[name];
  select.parentElement.hidden = name === "in" && options.length <= 2 && !filter.in;
}

export const refreshList = latestOnly(async () => {
  try {
    const answer = await ask("list", { ...filter, most });
    if (byId("overview").hidden) return;
    if (answer.only) return location.replace(answer.only);
    byId("title").textContent = answer.title;
    fill(byId("list"), answer.list);
    byId("more").hidden = !answer.more;
    for (const name of ["outcome", "in"]) offer(name, answer[name]);
    tell(byId("problem"));
  } catch (error) {
    tell(byId("problem"), error.message);
  }
});

export function showList(wanted) {
  filter = Object.fromEntries(Object.keys(filter).map((name) => [name, wanted.get(name) ?? ""]));
  form.elements.search.value = filter.search;
  byId("back").href = address(filter);
  return refreshList();
}

form.addEventListener("submit", (event) => event.preventDefault());
for (const kind of ["input", "change"]) {
  form.addEventListener(kind, ({ target }) => {
    filter[target.name] = target.value;
    most = BATCH;
    history.replaceState(null, "", address(filter));
    byId("back").href = address(filter);
    refreshList();
  });
}
byId("more").addEventListener("click", () => {
  most += BATCH;
  refreshList();
});
