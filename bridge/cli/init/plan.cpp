#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/text/regex.hpp"
#include "base/text/strings.hpp"
#include "bridge/cli/init/init.hpp"
#include "bridge/service/adapters.hpp"
#include "net/http/url.hpp"
#include "process/paths.hpp"

namespace turnpike::cli {
namespace {

constexpr const char* kFirstFolder = "workspace";
constexpr const char* kFirstFolderOfService = "/srv/turnpike";

/// What the sandbox must show for each kind of credentials.
const std::map<std::string, std::vector<std::string>> kCredentialPaths{
    {"git", {"~/.ssh", "~/.gitconfig", "~/.git-credentials", "~/.config/git", "~/.config/gh"}},
    {"cloud", {"~/.aws", "~/.azure", "~/.config/gcloud", "~/.kube"}}};

std::vector<std::string> wordsTyped(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

Result<> choosePlatform(const InitOptions& options, Prompter& prompter, InitPlan& plan) {
  std::vector<std::string> names;
  std::string usual;
  for (const auto& [name, platform] : service::platforms()) {
    if (platform.guide == nullptr) continue;
    names.push_back(name);
    if (platform.guide().usual) usual = name;
  }
  const std::string choices = join(names, ", ");
  return prompter.resolve(options.platform, fmt::format("Chat platform ({})", choices), usual,
                          [&](const std::string& answer) -> Result<> {
                            plan.platform = lowercase(answer);
                            if (!contains(names, plan.platform)) return fail("the platform must be one of {}", choices);
                            plan.guide = service::platforms().at(plan.platform).guide();
                            return {};
                          });
}

Result<> takeAnswer(const config::Question& question, std::string answer, config::Answers& answers) {
  if (answer.empty() && question.required) return fail("{} is needed; give it with --{}", question.text, question.flag);
  if (!answer.empty() && question.isUrl) {
    const auto url = net::parseUrl(answer);
    if (!url || answer.find_first_of("@?#") != std::string::npos) {
      return fail("--{} must be an http or https URL with no password or query, like https://example.org",
                  question.flag);
    }
    if (question.needsTls && !url->secure && !net::staysOnThisMachine(url->endpoint.host)) {
      return fail("--{} must be an https URL, as the platform refuses http; give that of a proxy or tunnel with TLS",
                  question.flag);
    }
    while (answer.ends_with('/')) answer.pop_back();
  }
  answers[question.flag] = std::move(answer);
  return {};
}

Result<> describeChannel(const InitOptions& options, Prompter& prompter, InitPlan& plan) {
  config::Answers answers;
  Prompter unasked(Prompter::Source::defaults, -1);
  for (const config::Question& question : plan.guide.questions) {
    const std::string given = options.more.contains(question.flag) ? options.more.at(question.flag) : "";
    const auto validate = [&](const std::string& answer) { return takeAnswer(question, answer, answers); };
    if (auto taken = (question.asked ? prompter : unasked).resolve(given, question.text, "", validate); !taken)
      return taken;
  }
  for (const auto& [flag, value] : options.more) {
    if (!value.empty() && !answers.contains(flag)) {
      return fail("--{} means nothing to {}; remove it, or change --platform", flag, plan.platform);
    }
  }
  plan.channel = plan.guide.start(answers);
  return {};
}

/// Otherwise `init` would write a config that cannot be loaded.
Result<> checkTypedId(const std::string& id, const channels::IdShape& shape) {
  if (id == "*" || id == config::kPlaceholderId || id.starts_with("api:")) return {};
  if (searchRegex(fmt::format("^(?:{})$", shape.pattern), id).value_or(false)) return {};
  return fail("{} cannot be an id; {}", id, replaceAll(shape.advice, " in quotes", ""));
}

Result<> choosePeople(const InitOptions& options, Prompter& prompter, InitPlan& plan) {
  const std::string fallback = plan.guide.anAdmin.empty() ? std::string(config::kPlaceholderId) : plan.guide.anAdmin;
  return prompter.resolve(join(options.allow, ","), fmt::format("Who may talk to it ({})", plan.guide.people), fallback,
                          [&](const std::string& answer) -> Result<> {
                            plan.allow = wordsTyped(replaceAll(answer, ",", " "));
                            if (plan.allow.empty()) return fail("allow names nobody; give an id");
                            const channels::IdShape& shape = service::platforms().at(plan.platform).ids.user;
                            for (const std::string& id : plan.allow) {
                              if (auto fits = checkTypedId(id, shape); !fits) return fits;
                            }
                            return {};
                          });
}

Result<> describeAgent(const config::AgentChoice& choice, InitPlan& plan) {
  if (choice.words.empty() || contains(choice.words, "")) return fail("the agent's command has an empty word");
  for (const auto& [name, protocol] : service::protocols()) {
    if (protocol.starter == nullptr) continue;
    const auto starter = protocol.starter(choice);
    if (!starter) return fail(starter.error());
    if (!*starter) continue;
    plan.protocol = name;
    plan.agent = **starter;
    return {};
  }
  return fail("no protocol knows the agent {}", choice.words.front());
}

/// No shell has read a typed answer, and none expands `--cwd=~/app`.
std::string withHomeExpanded(const std::string& path) {
  const char* home = std::getenv("HOME");
  const bool inHome = path == "~" || path.starts_with("~/");
  return inHome && home != nullptr && *home != '\0' ? home + path.substr(1) : path;
}

Result<> chooseFolder(const InitOptions& options, Prompter& prompter, config::AgentChoice& choice, InitPlan& plan) {
  if (!plan.agent.usesFolder) {
    if (!options.cwd.empty()) return fail("--cwd means nothing to an agent that runs elsewhere; remove it");
    return {};
  }
  return prompter.resolve(
      options.cwd, "The folder that it works in", choice.folder, [&](const std::string& answer) -> Result<> {
        std::error_code ignored;
        if (answer == (plan.forService ? kFirstFolderOfService : kFirstFolder) && options.cwd.empty()) {
          plan.newFolder = choice.folder = answer;
          return describeAgent(choice, plan);
        }
        const std::string folder = withHomeExpanded(answer);
        if (!std::filesystem::is_directory(folder, ignored)) {
          return fail("there is no folder {}; create it, or give another", answer);
        }
        choice.folder = std::filesystem::canonical(folder, ignored);
        if (plan.forService && !process::isWithin(choice.folder, unit::kWorkFolder)) {
          return fail("the service cannot write to {}; give a folder in {}", answer, unit::kWorkFolder);
        }
        if (process::isWithin(plan.configFolder, choice.folder) && !process::isRepository(choice.folder)) {
          return fail("{} would hold the config and the store; give the agent another folder", answer);
        }
        return checkTyped(choice.folder).and_then([&] { return describeAgent(choice, plan); });
      });
}

Result<> chooseAgent(const InitOptions& options, Prompter& prompter, InitPlan& plan) {
  std::vector<std::string> found;
  for (const auto& [name, protocol] : service::protocols()) {
    if (protocol.installed == nullptr) continue;
    for (std::string& each : protocol.installed()) found.push_back(std::move(each));
  }
  config::AgentChoice choice{.folder =
                                 process::isRepository(plan.configFolder) ? plan.configFolder.string() : kFirstFolder};
  if (plan.forService) choice.folder = kFirstFolderOfService;
  const auto validate = [&](const std::string& answer) {
    choice.words = options.agentCommand.empty() ? wordsTyped(answer) : options.agentCommand;
    return describeAgent(choice, plan);
  };
  const std::string given = options.agentCommand.empty() ? options.agent : join(options.agentCommand, " ");
  const std::string question = fmt::format("Agent (installed: {}; or a command, or a URL)", join(found, ", "));
  return prompter.resolve(given, question, found.empty() ? "" : found.front(), validate)
      .and_then([&] { return chooseFolder(options, prompter, choice, plan); })
      .map([&] {
        if (plan.agent.usesFolder && plan.newFolder.empty() && process::isRepository(choice.folder))
          plan.agent.keys += repositoryPolicy(choice.folder);
      });
}

Result<> chooseCredentials(const InitOptions& options, Prompter& prompter, InitPlan& plan) {
  if (!plan.agent.usesFolder) {
    if (!options.credentials.empty())
      return fail("--credentials means nothing to an agent that runs elsewhere; remove it");
    return {};
  }
  const auto validate = [&](const std::string& answer) -> Result<> {
    std::vector<std::string> paths;
    for (const std::string& kind : wordsTyped(replaceAll(lowercase(answer), ",", " "))) {
      if (kind == "none" || kind == "no") continue;
      if (!kCredentialPaths.contains(kind)) return fail("the credentials must be none, git, cloud, or git,cloud");
      paths.insert(paths.end(), kCredentialPaths.at(kind).begin(), kCredentialPaths.at(kind).end());
    }
    plan.agent.keys +=
        paths.empty()
            ? "# sandbox: {read: [\"~/.ssh\"]}  # Its sandbox hides your home. This would open a part.\n"
            : fmt::format("sandbox:  # It hides the rest of your home.\n  read: {}\n", config::literalList(paths));
    return {};
  };
  return prompter.resolve(options.credentials, "Credentials of yours that it may use (none, git, cloud, or git,cloud)",
                          "none", validate);
}

}  // namespace

Result<InitPlan> planInit(const InitOptions& options, Prompter& prompter, const std::filesystem::path& config) {
  InitPlan plan;
  std::error_code ignored;
  plan.configFolder = process::resolve(std::filesystem::absolute(config, ignored).parent_path()).real;
  plan.forService = plan.configFolder == process::resolve(unit::kConfigFolder).real;
  for (const auto step : {choosePlatform, describeChannel, choosePeople, chooseAgent, chooseCredentials}) {
    if (const auto done = step(options, prompter, plan); !done) return fail(done.error());
  }
  return plan;
}

}  // namespace turnpike::cli
