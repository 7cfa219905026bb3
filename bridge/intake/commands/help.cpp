#include <algorithm>

#include "bridge/intake/commands/command.hpp"
#include "outbox/render/render.hpp"

namespace turnpike::intake {
namespace {

Task<Handling> showHelp(InboundContext& context, std::string /*argument*/) {
  const Vocabulary& words = context.channel.vocabulary;
  RichText help("Write to me, and the agent answers. When it needs permission, I post a card.");
  const auto line = [&](const std::string& typed, std::string_view does) {
    help.say("\n").code(typed).say(" ").say(does);
  };
  line(words.approve.front(), "allow the request; with several, add its code, or \"all\"");
  line(words.always.front(), "allow it, and the same command or file for the rest of this session");
  line(fmt::format("{} {}", words.always.front(), outbox::kWiderWord),
       "likewise, for the wider form that the card names");
  line(words.deny.front(), "refuse it; add a reason for the agent if you like");
  line(words.stop.front(), "stop the turn, and the messages queued behind it");
  line(words.proceed.front(), "take up an interrupted turn");
  for (const ChatCommand& command : chatCommands()) help.say("\n").say(describe(command));
  if (context.session && !context.session->offer.commands.empty()) {
    help.say("\nThe agent's own, after a mention if your client keeps the slash for itself:");
    for (const std::string& name : context.session->offer.commands) {
      const bool isOurs = std::ranges::find(chatCommands(), name, &ChatCommand::name) != chatCommands().end();
      if (!isOurs && !name.starts_with('_')) help.say(" ").code("/" + name);
    }
  }
  return context.say(std::move(help));
}

}  // namespace

ChatCommand helpCommand() { return {.name = "help", .help = "this list", .run = showHelp}; }

}  // namespace turnpike::intake
