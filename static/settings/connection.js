// A connection's form: a provider fills in its address, and suggests a name.

import { find, findAll, onHtmx } from "../desktop/dom.js";

const provider = /** @type {HTMLSelectElement} */ (find("#id_provider"));
const [url, key] = /** @type {HTMLInputElement[]} */ (findAll("#id_url, #id_key"));
const [name] = /** @type {HTMLInputElement[]} */ (findAll("#id_name"));
const finding = find("#finding");
const drawnProvider = provider.value;
let suggestion = drawnProvider;

provider.addEventListener("change", () => {
  for (const note of findAll("[data-preset]")) note.hidden = note.dataset.preset !== provider.value;
  url.value = provider.value === drawnProvider ? url.defaultValue : (find("[data-preset]:not([hidden])").dataset.url ?? "");
  if (name?.value === suggestion) name.value = provider.value;
  suggestion = provider.value;
  // One provider's key must never be sent to the next.
  key.value = "";
  finding.replaceChildren();
});

onHtmx("afterSwap", (_detail, { target }) => {
  if (target === finding) finding.scrollIntoView({ block: "nearest" });
});
