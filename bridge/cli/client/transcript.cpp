#include <algorithm>
#include <utility>

#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "bridge/cli/client/api_client.hpp"
#include "bridge/cli/client/formats.hpp"
#include "bridge/cli/commands.hpp"
#include "net/http/url.hpp"

namespace turnpike::cli {
namespace {

/// A run of backticks that `text` does not hold.
std::string backticksAround(std::string_view text, std::size_t least) {
  std::string backticks(std::max(least, longestRun(text, '`') + 1), '`');
  return backticks;
}

std::string fenced(std::string_view text, std::string_view language) {
  if (text.empty()) return {};
  return fmt::format("\n{0}{1}\n{2}{3}{0}\n", backticksAround(text, 3), language, visible(text),
                     text.ends_with('\n') ? "" : "\n");
}

std::string codeSpan(std::string_view text) {
  return fmt::format("{0}{1}{2}{1}{0}", backticksAround(text, 1), contains(text, '`') ? " " : "", visibleLine(text));
}

/// Escapes text that follows our own on a line.
std::string inlineText(std::string_view text) {
  std::string escaped;
  for (const char c : visibleLine(text)) {
    if (contains(std::string_view("\\`*[<"), c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// Once rendered, an open tag could hide what follows its quote, and an image would call its host.
bool holdsTagOrImage(std::string_view text) {
  const auto opens = [](char first, char second) {
    const bool letter = (second >= 'a' && second <= 'z') || (second >= 'A' && second <= 'Z');
    return first == '<' ? letter || contains(std::string_view("!/?"), second) : first == '!' && second == '[';
  };
  return std::ranges::adjacent_find(text, opens) != text.end();
}

std::string blockQuote(std::string_view text) {
  if (trim(text).empty()) return {};
  if (holdsTagOrImage(text)) return fenced(text, "text");
  const std::string shown = visible(text.substr(0, text.find_last_not_of('\n') + 1));
  std::string quote = "\n";
  for (const std::string_view line : split(shown, '\n')) quote += line.empty() ? ">\n" : fmt::format("> {}\n", line);
  return quote;
}

std::string_view nounOfKind(std::string_view kind) {
  if (kind == "approval") return "Approval";
  if (kind == "question") return "Question";
  return kind == "connect" ? "Link" : "Request";
}

/// What the command does not already show.
std::string otherInput(const Json& request) {
  Json input = member(request, "input");
  if (input.is_object() && member(input, "command") == member(request, "command")) input.erase("command");
  return input.empty() ? "" : fenced(toText(input, 2), "json");
}

std::string resultMarkdown(const Json& result) {
  const std::string output = stringAt(result, "output");
  if (trim(output).empty()) return {};
  return (member(result, "cut") == true ? "\nThe end of its output:\n" : "\nIts output:\n") + fenced(output, "text");
}

std::string requestMarkdown(const Json& entry) {
  const Json& row = member(entry, "interaction");
  const Json& request = member(row, "request");
  const std::string kind = stringAt(row, "kind");
  const std::string status = stringAt(row, "status");
  const bool live = status == "pending";

  std::string text = fmt::format("\n### {} ({})\n", nounOfKind(kind), live ? "waiting" : inlineText(status));
  if (member(request, "title") != member(request, "command")) text += blockQuote(stringAt(request, "title"));
  std::string facts;
  const auto addFact = [&](std::string_view label, std::string_view key) {
    if (!stringAt(request, key).empty()) facts += fmt::format("- {}: {}\n", label, codeSpan(stringAt(request, key)));
  };
  addFact("Tool", "tool");
  addFact("Directory", "cwd");
  addFact("Host", "host");
  if (live) addFact("Address", "url");
  if (const auto rule = stringAt(row, "asked_by"); !rule.empty())
    facts += fmt::format("- Held by: {}\n", codeSpan(rule));
  if (!facts.empty()) text += "\n" + facts;

  text += fenced(stringAt(request, "command"), "sh") + fenced(stringAt(request, "diff"), "diff");
  if (kind != "question" && kind != "connect") text += otherInput(request);
  if (const Json& answers = member(row, "content"); !answers.empty()) text += fenced(toText(answers, 2), "json");

  if (live) {
    return text + fmt::format("\n**Waiting for an answer.** Its code is {}.\n", codeSpan(stringAt(row, "code")));
  }
  const std::string standing = stringAt(entry, "text");
  return text + fmt::format("\n**Status:** {}\n", inlineText(standing.empty() ? status : standing)) +
         resultMarkdown(member(row, "result"));
}

std::string promptMarkdown(const Json& entry) {
  const Json& turn = member(entry, "turn");
  std::string heading = "\n## Prompt";
  if (const auto who = stringAt(turn, "requester"); !who.empty()) heading += " from " + codeSpan(who);
  if (const auto origin = stringAt(turn, "origin"); !origin.empty() && origin != "message") {
    heading += fmt::format(" ({})", inlineText(origin));
  }
  return fmt::format("{}, {}\n{}", heading, inlineText(stringAt(entry, "at")), blockQuote(stringAt(entry, "text")));
}

std::string entryMarkdown(const Json& entry) {
  const std::string type = stringAt(entry, "type");
  const std::string text = stringAt(entry, "text");
  if (member(entry, "interaction").is_object()) return requestMarkdown(entry);
  if (type == "prompt") return promptMarkdown(entry);
  if (type == "skipped_tick") return fmt::format("\n**Skipped a tick** of the loop {}.\n", codeSpan(text));
  if (type != "ending") return fmt::format("\n**Entry** of type {}\n{}", codeSpan(type), blockQuote(text));
  const std::string state = stringAt(member(entry, "turn"), "state");
  return fmt::format("\n**Turn {}.**{}{}\n", state.empty() ? "ended" : inlineText(state), text.empty() ? "" : " ",
                     inlineText(text));
}

}  // namespace

std::string TranscriptMarkdown::heading(std::string_view session) {
  return fmt::format("# Session {}\n", codeSpan(session));
}

std::string TranscriptMarkdown::add(const Json& entry) {
  if (stringAt(entry, "type") != "message") return flush() + entryMarkdown(entry);
  std::string earlier = stringAt(entry, "turn_id") == turn_ ? "" : flush();
  turn_ = stringAt(entry, "turn_id");
  message_ += stringAt(entry, "text");
  return earlier;
}

std::string TranscriptMarkdown::flush() {
  // The bridge masked each piece alone, and a token may have been cut between two.
  const std::string quote = blockQuote(masker_.mask(std::exchange(message_, {})));
  return quote.empty() ? quote : "\n### Agent\n" + quote;
}

int transcript(const Remote& remote, const std::string& session) {
  const auto runtime = net::makeRuntime();
  auto client = ApiClient::open(*runtime, remote);
  if (!client) return printError(client.error(), kExitBadInput);

  TranscriptMarkdown markdown(client->masker());
  std::string unwritten = TranscriptMarkdown::heading(session);
  const auto write = [&](const Json::array_t& entries) {
    for (const Json& entry : entries) unwritten += markdown.add(entry);
    return emit(std::exchange(unwritten, {}));
  };
  const std::string path = fmt::format("/sessions/{}/transcript", net::urlEncode(session));
  const auto done = runToEnd(*runtime, client->eachPage(path, {}, "entries", write));
  return exitStatusOf(done.and_then([&] { return emit(markdown.flush()); }));
}

}  // namespace turnpike::cli
