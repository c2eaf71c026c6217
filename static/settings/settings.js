import { find, findAll, onClick } from "../desktop/dom.js";
import { copyText } from "../shared/copy.js";

onClick("[data-copy]", async (button) => {
  await copyText(button.dataset.copy ?? "");
  button.textContent = gettext("Copied");
});

onClick("[data-model]", (chosen) => {
  Object.assign(find("#id_name"), { value: chosen.dataset.model });
  for (const offer of findAll("[data-model]")) offer.ariaPressed = String(offer === chosen);
});
