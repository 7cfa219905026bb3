// What a session has changed in its checkout, as `!diff` shows it.

import { get, path } from "./api.js";
import { fill, h } from "./dom.js";
import { patch } from "./patch.js";
import { diff } from "./request.js";
import { literal } from "./text.js";

/** Git runs for each reading, so the diff is read only while it is open. @param {View} view */
export function changes({ id, signal }) {
  const body = h("div");
  const element = h("details", { class: "changes", hidden: true, ontoggle: () => read() });
  fill(element, h("summary", {}, "Changes"), body);
  let latest = 0;
  const read = async () => {
    if (!element.open) return;
    const reading = ++latest;
    const parts = await get(path`/sessions/${id}/diff`, signal).then(
      (/** @type {Schemas["Diff"]} */ change) => [
        change.diff ? diff(change.diff) : h("p", "muted", "No file differs from when this session began."),
        change.truncated && h("p", "muted", "The rest is too long to show."),
      ],
      (error) => [h("p", "problem", literal(error.message))],
    );
    if (reading !== latest) return;
    const wasEmpty = !body.hasChildNodes();
    patch(body, ...parts);
    if (wasEmpty) element.scrollIntoView();
  };
  let shown = "";
  const update = (/** @type {Session} */ session) => {
    element.hidden = !session.checkout;
    if (shown !== session.updated_at) read();
    shown = session.updated_at;
  };
  const reveal = () => {
    element.open = true;
    element.scrollIntoView();
  };
  return { element, update, reveal };
}
