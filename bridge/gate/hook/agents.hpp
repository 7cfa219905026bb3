#pragma once

#include <array>
#include <string_view>

#include "base/time.hpp"

namespace turnpike::gate::hook {

enum class TimeoutUnit { seconds, milliseconds };

/// How one terminal agent runs its hooks.
struct Agent {
  std::string_view name;
  std::string_view title;
  std::string_view event;
  std::string_view folder;          // Of its settings, in a project or the home.
  std::string_view folderVariable;  // Moves the one in the home.
  std::string_view homeVariable;    // Moves the home itself.
  std::string_view file;
  bool takesComments = false;  // In that file.
  TimeoutUnit unit = TimeoutUnit::seconds;
  Duration defaultWait{};                  // Ends before its default timeout does.
  Duration longestWait = Duration::max();  // Soon after this it runs the call, whatever timeout its settings give.
  bool takesAllow = false;                 // An approval can stand in for its own prompt.
  bool blocksOnFailure = false;            // It can be told to block a call whose hook was killed.
  std::string_view projectVariable;        // Names the folder that it was started in, if its events' `cwd` moves.
  bool runsHooksInProject = false;         // Or else, our own folder is that one.
  std::string_view trust;                  // What it needs before it runs a hook.
};

inline constexpr auto kAgents = std::to_array<Agent>({
    {.name = "claude",
     .title = "Claude Code",
     .event = "PreToolUse",
     .folder = ".claude",
     .folderVariable = "CLAUDE_CONFIG_DIR",
     .file = "settings.json",
     .defaultWait = 9min,
     .takesAllow = true,
     .blocksOnFailure = true,
     .projectVariable = "CLAUDE_PROJECT_DIR",
     .trust = "Start Claude Code again, and trust the folder if it asks. /hooks then lists this one."},
    {.name = "codex",
     .title = "Codex",
     .event = "PreToolUse",
     .folder = ".codex",
     .folderVariable = "CODEX_HOME",
     .file = "hooks.json",
     .defaultWait = 9min,
     .runsHooksInProject = true,
     .trust = "Codex skips a hook, with no warning, until you trust it. Start Codex, trust the folder, and trust the "
              "hook under /hooks. Do that again whenever the hook changes."},
    {.name = "gemini",
     .title = "Gemini CLI",
     .event = "BeforeTool",
     .folder = ".gemini",
     .homeVariable = "GEMINI_CLI_HOME",
     .file = "settings.json",
     .takesComments = true,
     .unit = TimeoutUnit::milliseconds,
     .defaultWait = 40s,
     .trust = "Gemini CLI runs a project's hooks only in a folder that you trust. Start it again, trust the folder, "
              "and check that /hooks lists this one."},
    {.name = "qwen",
     .title = "Qwen Code",
     .event = "PreToolUse",
     .folder = ".qwen",
     .folderVariable = "QWEN_HOME",
     .file = "settings.json",
     .takesComments = true,
     .unit = TimeoutUnit::milliseconds,  // Newer versions take seconds too, but only below 1,000.
     .defaultWait = 40s,
     .longestWait = 40s,
     .takesAllow = true,
     .trust = "With folder trust on, Qwen Code runs a project's hooks only in a folder that you trust. Start it "
              "again, and check that /hooks lists this one."},
});

/// Null if there is none.
constexpr const Agent* agentNamed(std::string_view name) {
  for (const Agent& agent : kAgents) {
    if (agent.name == name) return &agent;
  }
  return nullptr;
}

}  // namespace turnpike::gate::hook
