"""A stand-in for Telegram's Bot API, with faults on demand."""

import email
import email.policy
import itertools
import json
import re
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl, unquote, urlsplit

from harness import telegram_text, web
from harness.faults import Call, Fault, MethodApi

BOT = {"id": 7000000001, "is_bot": True, "first_name": "Turnpike", "username": "turnpike_bot"}
BOT_TOKEN = "7000000001:stand-in_token-7f3a9c"

_DEFAULT_UPDATES = ("message", "edited_message", "channel_post", "callback_query")
_JSON_FIELDS = ("allowed_updates", "entities", "caption_entities", "link_preview_options", "reply_markup")


def refuse(description: str, code: int = 400, **parameters: int) -> Fault:
    return lambda _: _failure(code, description, **parameters)


def rate_limit(seconds: int) -> Fault:
    return refuse(f"Too Many Requests: retry after {seconds}", 429, retry_after=seconds)


def chat_of(room: int) -> dict:
    """As on Telegram, the id tells the kind. Every supergroup here is a forum."""
    if room > 0:
        return {"id": room, "type": "private", "first_name": "Someone"}
    kind = {"type": "supergroup", "is_forum": True} if room < -(10**12) else {"type": "group"}
    return {"id": room, "title": "Tests", **kind}


class _RefusalError(Exception):
    """Its arguments are an error code and a description."""


class TelegramApi(MethodApi):
    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__("sendMessage")
        self.token = BOT_TOKEN  # Change it to revoke the bridge's.
        self.messages: list[dict] = []
        self.files: dict[str, bytes] = {}
        self.updates: list[dict] = []  # Not yet confirmed.
        self.answers: dict[str, str] = {}  # What each press was shown, by its id.
        self.drafts: list[dict] = []
        self.commands: list[dict] = []
        self.webhook: dict = {}
        self.allowed_updates = _DEFAULT_UPDATES
        self.update_ids = itertools.count(500_000)
        self._changed = threading.Condition()
        self._poller: object = None
        self._methods = {
            "answerCallbackQuery": self._answer_press,
            "editMessageText": self._edit,
            "getFile": self._get_file,
            "getMe": lambda _: {**BOT, "can_join_groups": True, "can_read_all_group_messages": True},
            "getUpdates": self._get_updates,
            "getWebhookInfo": self._webhook_info,
            "sendChatAction": lambda _: True,
            "sendDocument": lambda arguments: self._send_file(arguments, "document"),
            "sendMessage": lambda arguments: self._send(arguments, self._content(arguments)),
            "sendMessageDraft": self._draft,
            "sendPhoto": lambda arguments: self._send_file(arguments, "photo"),
            "setMyCommands": self._set_commands,
            "setWebhook": self._set_webhook,
        }
        self.server = web.Server(self._respond, tls)

    def store(self, room: int, sender: dict, topic: int | None, **content: object) -> dict:
        with self._changed:
            number = 1 + sum(message["chat"]["id"] == room for message in self.messages)
            place = {"message_thread_id": topic, "is_topic_message": True} if topic else {}
            head = {"message_id": number, "date": int(time.time()), "chat": chat_of(room), "from": sender}
            self.messages.append({**head, **place, **content})
            return self.messages[-1]

    def find(self, room: int, number: int) -> dict | None:
        return next(
            (each for each in self.messages if (each["chat"]["id"], each["message_id"]) == (room, number)), None
        )

    def keep_file(self, content: bytes) -> dict:
        file_id = f"file_{len(self.files)}"
        self.files[file_id] = content
        return {"file_id": file_id, "file_unique_id": f"unique_{file_id}", "file_size": len(content)}

    def enqueue(self, update: dict) -> None:
        with self._changed:
            self.updates.append({"update_id": next(self.update_ids), **update})
            self._changed.notify_all()

    @contextmanager
    def in_one_poll(self) -> Iterator[None]:
        """Holds back a block's updates until it ends. No call is answered meanwhile, so do not wait for the bot."""
        with self._changed:
            yield

    def end_poll(self) -> None:
        """Answers the waiting getUpdates as if another had come."""
        with self._changed:
            self._poller = None
            self._changed.notify_all()

    def _draft(self, arguments: dict) -> bool:
        if int(arguments["chat_id"]) < 0 or not int(arguments["draft_id"]):
            raise _RefusalError(400, "Bad Request: a draft needs a private chat and an id")
        self.drafts.append(self._content(arguments))
        return True

    def _set_commands(self, arguments: dict) -> bool:
        for each in arguments["commands"]:
            if not re.fullmatch("[a-z0-9_]{1,32}", each["command"]) or not 1 <= len(each["description"]) <= 256:
                raise _RefusalError(400, "Bad Request: BOT_COMMAND_INVALID")
        self.commands = arguments["commands"]
        return True

    def _respond(self, request: web.Request) -> web.Response | None:
        path = unquote(urlsplit(request.path).path)
        if path.startswith(f"/file/bot{self.token}/documents/"):
            content = self.files.get(path.rpartition("/")[2])
            return _failure(404, "Not Found") if content is None else web.Response(200, content)
        token, _, method = path.removeprefix("/bot").partition("/")
        call = Call(method, self._arguments_of(request), time.monotonic())
        self.calls.append(call)
        if token != self.token:
            return _failure(401, "Unauthorized")
        if method not in self._methods:
            self.complaints.append(f"{method}: the stand-in does not know this method")
            return _failure(404, "Not Found")
        return self._attempt(call, lambda: self._perform(call))

    def _arguments_of(self, request: web.Request) -> dict:
        kind = request.headers.get("Content-Type", "")
        if kind.startswith("application/json"):
            return json.loads(request.body or "{}")
        if kind.startswith("multipart/form-data"):
            form = self._parts_of(f"Content-Type: {kind}\r\n\r\n".encode() + request.body)
        else:
            form = dict(parse_qsl(request.body.decode() or urlsplit(request.path).query))
        return {name: json.loads(value) if name in _JSON_FIELDS else value for name, value in form.items()}

    def _parts_of(self, body: bytes) -> dict:
        form = {}
        for part in email.message_from_bytes(body, policy=email.policy.HTTP).iter_parts():
            name, content = part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True)
            described = {"file_name": part.get_filename(), "mime_type": part.get_content_type()}
            form[name] = {**self.keep_file(content), **described} if part.get_filename() else content.decode()
        return form

    def _perform(self, call: Call) -> web.Response:
        try:
            with self._changed:
                return web.Response.of({"ok": True, "result": self._methods[call.method](call.arguments)})
        except _RefusalError as refusal:
            return _failure(*refusal.args)
        except (KeyError, ValueError) as error:
            self.complaints.append(f"{call.method}: {error!r} in {json.dumps(call.arguments)[:2000]}")
            return _failure(400, f"Bad Request: {error}")

    def _get_updates(self, arguments: dict) -> list[dict]:
        if self.webhook:
            raise _RefusalError(409, "Conflict: can't use getUpdates method while webhook is active")
        self.allowed_updates = arguments.get("allowed_updates", self.allowed_updates) or _DEFAULT_UPDATES
        self.updates[:] = [each for each in self.updates if each["update_id"] >= int(arguments.get("offset", 0))]
        self._poller = this = object()
        self._changed.notify_all()
        self._changed.wait_for(lambda: self.updates or self._poller is not this, float(arguments.get("timeout", 0)))
        if self._poller is not this:
            raise _RefusalError(409, "Conflict: terminated by other getUpdates request")
        return self.updates[: int(arguments.get("limit", 100))]

    def _answer_press(self, arguments: dict) -> bool:
        if len(arguments.get("text", "")) > 200:
            raise ValueError("MESSAGE_TOO_LONG")
        if arguments["callback_query_id"] in self.answers:
            raise _RefusalError(
                400, "Bad Request: query is too old and response timeout expired or query ID is invalid"
            )
        self.answers[arguments["callback_query_id"]] = arguments.get("text", "")
        return True

    def _set_webhook(self, arguments: dict) -> bool:
        self.webhook = arguments if arguments.get("url") else {}
        self.allowed_updates = arguments.get("allowed_updates", self.allowed_updates) or _DEFAULT_UPDATES
        return True

    def _webhook_info(self, _: dict) -> dict:
        return {"url": self.webhook.get("url", ""), "has_custom_certificate": False, "pending_update_count": 0}

    def _get_file(self, arguments: dict) -> dict:
        file_id = arguments["file_id"]
        if file_id not in self.files:
            raise _RefusalError(400, "Bad Request: invalid file_id")
        place = {"file_size": len(self.files[file_id]), "file_path": f"documents/{file_id}"}
        return {"file_id": file_id, "file_unique_id": f"unique_{file_id}", **place}

    def _content(self, arguments: dict, field: str = "text", marks: str = "entities", limit: int = 4096) -> dict:
        text, entities = arguments[field], arguments.get(marks, [])
        if arguments.get("parse_mode") == "HTML":
            text, entities = telegram_text.parse_html(text)
        if not text.strip() or telegram_text.units(text) > limit:
            raise ValueError(f"message {field} is empty or too long")
        keyboard = arguments.get("reply_markup", {}).get("inline_keyboard")
        if not all(0 < len(button["callback_data"].encode()) <= 64 for row in keyboard or [] for button in row):
            raise ValueError("BUTTON_DATA_INVALID")
        markup = {"reply_markup": {"inline_keyboard": keyboard}} if keyboard else {}
        return {field: text, marks: telegram_text.with_automatic(text, entities), **markup}

    def _send(self, arguments: dict, content: dict) -> dict:
        room, topic = int(arguments["chat_id"]), int(arguments.get("message_thread_id", 0))
        if topic and "forum_topic_created" not in (self.find(room, topic) or {}):
            raise _RefusalError(400, "Bad Request: message thread not found")
        return self.store(room, BOT, topic, **content)

    def _send_file(self, arguments: dict, kind: str) -> dict:
        caption = self._content(arguments, "caption", "caption_entities", 1024) if "caption" in arguments else {}
        file = [{**arguments[kind], "width": 1, "height": 1}] if kind == "photo" else arguments[kind]
        return self._send(arguments, {kind: file, **caption})

    def _edit(self, arguments: dict) -> dict:
        old = self.find(int(arguments["chat_id"]), int(arguments["message_id"]))
        if not old or old["from"] != BOT:
            raise _RefusalError(400, "Bad Request: message to edit not found")
        new = {name: value for name, value in old.items() if name != "reply_markup"} | self._content(arguments)
        if new == old:
            raise _RefusalError(400, "Bad Request: message is not modified: specified new message content is the same")
        new["edit_date"] = int(time.time())
        self.messages[self.messages.index(old)] = new
        return new


def _failure(code: int, description: str, **parameters: int) -> web.Response:
    more = {"parameters": parameters} if parameters else {}
    reply = web.Response.of({"ok": False, "error_code": code, "description": description, **more})
    return web.Response(code, reply.body, reply.headers)
