#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "agents/common/requests.hpp"
#include "base/crypto.hpp"
#include "base/text/shell.hpp"
#include "base/text/strings.hpp"

namespace turnpike::agents {
namespace {

/// Lets `file_path`, `filePath` and `filepath` compare equal.
std::string plainKey(std::string_view key) { return lowercase(replaceAll(key, "_", "")); }

bool namesFiles(std::string_view key) {
  constexpr std::array<std::string_view, 9> kKeys{"cwd", "workdir",   "file",   "files",      "filename",
                                                  "dir", "directory", "source", "destination"};
  const std::string plain = plainKey(key);
  return plain.ends_with("path") || plain.ends_with("paths") || contains(kKeys, plain);
}

/// An argument list as a shell would need it. Empty unless `words` is a list of strings.
std::string shellLine(const Json& words) {
  if (!words.is_array()) return {};
  std::vector<std::string> quoted;
  for (const Json& word : words) {
    if (!word.is_string()) return {};
    quoted.push_back(shellWord(word.get<std::string>()));
  }
  return join(quoted, " ");
}

/// Moves the fields that make up a command line out of `rest`.
std::string takeCommand(Json& rest) {
  const char* key = rest.contains("command") ? "command" : "cmd";
  std::string line = stringAt(rest, key) + shellLine(member(rest, key));
  if (line.empty()) return line;
  rest.erase(key);
  if (const std::string arguments = shellLine(member(rest, "args")); !arguments.empty()) {
    line += " " + arguments;
    rest.erase("args");
  }
  return line;
}

/// Whether putting `to` in place of `from` is the whole of `change`.
bool isReplacement(const FileChange& change, std::string_view from, std::string_view to) {
  const std::string_view before = change.textBefore();
  const std::string_view after = change.after;
  if (before == from) return after == to;
  // Unlike find(), this takes linear time on any input.
  const void* found = memmem(before.data(), before.size(), from.data(), from.size());
  if (from.empty() || found == nullptr) return false;
  const auto at = static_cast<std::size_t>(static_cast<const char*>(found) - before.data());
  return after == std::string(before.substr(0, at)).append(to).append(before.substr(at + from.size()));
}

/// Drops the fields that say exactly what `change` does. One that disagrees with it stays, and so is shown.
void dropShownBy(const FileChange& change, Json& rest) {
  for (const char* key : {"path", "file_path", "filePath", "filepath"}) {
    if (member(rest, key) == change.path) rest.erase(key);
  }
  if (member(rest, "content") == change.after) rest.erase("content");
  if (member(rest, "diff").is_string() && describes(stringAt(rest, "diff"), change)) rest.erase("diff");
  for (const auto& [from, to] : {std::pair("old_string", "new_string"), std::pair("oldString", "newString")}) {
    if (!member(rest, from).is_string() || !member(rest, to).is_string()) continue;
    if (!isReplacement(change, stringAt(rest, from), stringAt(rest, to))) continue;
    rest.erase(from);
    rest.erase(to);
  }
}

std::vector<std::string> pathsOf(const Call& call) {
  std::vector<std::string> paths;
  std::set<std::string> seen{""};
  const auto add = [&](const std::string& path) {
    if (seen.insert(path).second) paths.push_back(path);
  };
  for (const auto& field : call.input.items()) {
    if (!namesFiles(field.key())) continue;
    add(stringAt(call.input, field.key()));
    std::ranges::for_each(stringsAt(call.input, field.key()), add);
  }
  for (const FileChange& change : call.changes) add(change.path);
  std::ranges::for_each(call.locations, add);
  return paths;
}

/// Whether only its title, notes and locations tell this call from another.
bool isOpaque(const Call& call) { return call.input.empty() && call.changes.empty(); }

std::vector<sessions::Argument> argumentsOf(const Call& call, const Json& rest, const std::string& command) {
  std::vector<sessions::Argument> arguments;
  std::set<std::string> shown{"", command};
  for (const auto& field : rest.items()) {
    const Json& value = field.value();
    arguments.push_back({field.key(), value.is_string() ? value.get<std::string>() : toText(value)});
    shown.insert(arguments.back().value);
  }
  for (const std::string& note : call.notes) {
    if (shown.insert(note).second) arguments.push_back({"note", note});
  }
  if (isOpaque(call)) {
    for (const std::string& location : call.locations) arguments.push_back({"location", location});
  }
  return arguments;
}

/// Built from what the card shows, so that a field which only repeats the diff cannot change it.
std::string fingerprintOf(const Call& call, const sessions::Request& request, Json rest) {
  const bool runsCommand = !request.command.empty() && (call.kind == "execute" || call.kind.empty());
  if (runsCommand) rest.erase("description");
  Json parts = Json::array({request.tool, call.kind, call.cwd, request.command, request.diff, std::move(rest)});
  for (const FileChange& change : call.changes) parts.push_back(Json::array({change.path, sha256Hex(change.after)}));
  const bool commandInTitle = call.kind == "execute" && request.command.empty();
  if (isOpaque(call) || commandInTitle) parts.push_back(Json::array({call.title, call.notes, call.locations}));
  return sha256Hex(toText(parts));
}

}  // namespace

sessions::Request requestFor(const Call& call) {
  sessions::Request request{.tool = call.tool.empty() ? call.kind : call.tool,
                            .kind = call.kind,
                            .title = call.title,
                            .input = call.input.is_null() ? "{}" : toText(call.input),
                            .cwd = call.cwd,
                            .paths = pathsOf(call)};

  Json rest = call.input.is_object() ? call.input : Json::object();
  if (!call.input.is_object() && !call.input.is_null()) rest["input"] = call.input;
  request.command = takeCommand(rest);
  if (member(rest, "cwd") == call.cwd) rest.erase("cwd");

  for (const FileChange& change : call.changes) request.diff += unifiedDiff(change);
  // With several files, a field could match one file's path and another's text.
  if (call.changes.size() == 1) dropShownBy(call.changes.front(), rest);
  if (call.changes.empty() && !stringAt(rest, "diff").empty()) {
    request.diff = stringAt(rest, "diff");
    rest.erase("diff");
  }

  request.arguments = argumentsOf(call, rest, request.command);
  request.fingerprint = fingerprintOf(call, request, std::move(rest));
  return request;
}

}  // namespace turnpike::agents
