// Says whether the open conversation is private or temporary, and offers a new one its model and that switch.

/** @import { Conversation } from "../conversation.js" */
/** @import { Heading } from "../types.js" */
import { projectOf } from "../project-list.js";
import { announce, engine } from "../session.js";
import { isPrivate, modelName, newHash } from "../starts.js";
import { byId, icon, make, redraw, setText } from "./dom.js";
import { button, onTap } from "./toast.js";

/** @type {Conversation} */
let open;

export function connectStanding() {
  onTap(byId("model"), async () => (await import("../sheets/models.js")).chooseForNew(open.starts));
  onTap(byId("temporary"), () => location.replace(newHash({ ...open.starts, temporary: open.starts.temporary ? "" : "true" })));
}

/** @type {(conversation: Conversation, heading: Heading) => void} */
export function drawStanding(conversation, heading) {
  open = conversation;
  const chosen = conversation.isBlank ? conversation.starts : heading;
  const project = projectOf(chosen);
  // Until the engine has it, it has its project's model unless another was chosen.
  const inherited = project && !("private" in chosen || chosen.model) && { model: project.model, private: project.private };
  /** @type {Partial<Heading>} */
  const shown = { ...chosen, ...inherited };
  const toProject = async () => project && (await import("../sheets/projects.js")).openProject(project);
  const isOpen = conversation.status !== "deleted";
  const [closed, temporary] = [isOpen && isPrivate(shown), isOpen && shown.temporary];
  const canKeep = conversation.turns.length > 0;
  const keep = async () => announce("conversation", await engine.call("PATCH", `conversations/${open.id}`, { temporary: false }));
  setText(byId("model"), interpolate(gettext("Model: %s"), [modelName(shown.model)]));
  byId("temporary").ariaChecked = String(Boolean(temporary));
  byId("temporary").hidden = Boolean(project);
  redraw(byId("standing"), [closed, temporary, canKeep, project], () => [
    project && make("p", {}, icon("folder"), make("span", {}, project.name), button(gettext("Project"), toProject)),
    Boolean(closed) && make("p", {}, icon("lock"), gettext("Private: it goes only to private connections.")),
    Boolean(temporary) &&
      make(
        "p",
        {},
        icon("timer"),
        make("span", {}, gettext("Temporary: not remembered, and erased a day after its last message.")),
        canKeep && button(gettext("Keep it"), keep),
      ),
  ]);
}
