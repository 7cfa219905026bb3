// The least that an approval bot on Bolt can be: no agent, no store, and the calls to Slack that Turnpike makes.
const { App } = require("@slack/bolt");

const [port, slackApiUrl] = process.argv.slice(2);
const ready = (_request, response) => response.end();
const app = new App({
  token: "xoxb-benchmark",
  signingSecret: "the-benchmarks-signing-secret",
  endpoints: "/webhooks/work",
  clientOptions: { slackApiUrl },
  customRoutes: [{ path: "/readyz", method: ["GET"], handler: ready }],
});

const names = new Map();
const pending = new Map();

const words = (text, style) => ({ type: "text", text, style });
const code = (text) => words(text, { code: true });
const rich = (elements, type = "rich_text_section") => ({ type: "rich_text", elements: [{ type, elements }] });
const label = (text) => ({ type: "plain_text", text, emoji: false });
const button = (text, action_id, value, style) => ({ type: "button", text: label(text), action_id, value, style });

function card({ command, user }, standing, ...more) {
  const smallPrint = `Code \`K7Q2\` · Asked by <@${user}>`;
  const blocks = [
    rich([words("Permission to use ", { bold: true }), code("execute"), words(": "), code("bash")]),
    rich([words(command)], "rich_text_preformatted"),
    rich([words("In "), code("/srv/repo")]),
    rich(standing),
    { type: "context", elements: [{ type: "mrkdwn", text: smallPrint, verbatim: true }] },
    ...more,
  ];
  const said = standing.map((each) => each.text ?? each.user_id).join("");
  return { text: `Permission to use execute: bash\n\n${command}\n\n${said}\n\n${smallPrint}`, parse: "none", blocks };
}

function pendingCard(request, id) {
  const asking = words("⏳ Waiting for approval. Use a button, or reply ");
  const elements = [
    button("Approve", "approve", id, "primary"),
    button("Always allow", "always", id),
    button("Deny", "deny", id, "danger"),
    { type: "overflow", action_id: "menu", options: [{ text: label("Deny with a reason"), value: id }] },
  ];
  const standing = [asking, code("approve"), words(", "), code("always"), words(" or "), code("deny"), words(".")];
  return card(request, standing, { type: "actions", elements });
}

function post(channel, thread_ts, message) {
  const metadata = { event_type: "bot_output", event_payload: { id: thread_ts, revision: 1 } };
  const quiet = { unfurl_links: false, unfurl_media: false };
  return app.client.chat.postMessage({ channel, thread_ts, metadata, ...quiet, ...message });
}

const reply = { text: "Done.", parse: "none", blocks: [rich([words("Done.")])] };

app.event("app_mention", async ({ event: { channel, ts, user, text } }) => {
  const seen = app.client.reactions.add({ channel, timestamp: ts, name: "eyes" });
  if (!names.has(user)) names.set(user, app.client.users.info({ user }));
  await names.get(user);
  const request = text.endsWith("deploy") && { command: "make deploy", user };
  if (request) pending.set(ts, request);
  await post(channel, ts, request ? pendingCard(request, ts) : reply);
  await seen;
});

app.action("approve", async ({ ack, action, body }) => {
  await ack();
  const request = pending.get(action.value);
  if (!pending.delete(action.value)) return;
  const { channel_id: channel, message_ts: ts } = body.container;
  for (const outcome of [". The agent is running it.", ". It ran."]) {
    const standing = [words("✅ Approved by "), { type: "user", user_id: body.user.id }, words(outcome)];
    await app.client.chat.update({ channel, ts, ...card(request, standing) });
  }
  await post(channel, action.value, reply);
});

app.start({ host: "127.0.0.1", port: Number(port) });
