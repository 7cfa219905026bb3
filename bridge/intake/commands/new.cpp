#include "bridge/intake/commands/command.hpp"

namespace turnpike::intake {
namespace {

Task<Handling> startNewSession(InboundContext& context, std::string argument) {
  if (!argument.empty()) {
    return context.whisper(RichText().code("!new").say(" goes alone. Send your message after it."));
  }
  if (!context.session) {
    return context.say(RichText("There is no open session here. Mention me, and your message starts one."));
  }
  return context.submit(
      sessions::event::Close{.from = context.from(), .reopen = true, .successor = context.reserveSpare()});
}

}  // namespace

ChatCommand newCommand() { return {.name = "new", .help = "start afresh", .run = startNewSession}; }

}  // namespace turnpike::intake
