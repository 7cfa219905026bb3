#include "bridge/cli/init/init.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <system_error>

#include "base/text/invisible.hpp"
#include "base/text/shell.hpp"
#include "base/text/strings.hpp"
#include "bridge/cli/output.hpp"
#include "bridge/service/adapters.hpp"
#include "bridge/service/listener_settings.hpp"
#include "process/account.hpp"
#include "process/paths.hpp"

namespace turnpike::cli {
namespace {

bool isAsWanted(const NewFile& file) {
  std::error_code ignored;
  if (!file.text) return std::filesystem::is_directory(file.path, ignored);
  if (!is_regular_file(std::filesystem::symlink_status(file.path, ignored))) return false;
  if (std::filesystem::file_size(file.path, ignored) != file.text->size()) return false;
  std::string held(file.text->size(), '\0');
  return std::ifstream(file.path).read(held.data(), std::ssize(held)) && held == *file.text;
}

/// Each gives 0, or an errno.
int fillFile(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const auto written = ::write(descriptor, text.data(), text.size());
    if (written < 0) return errno;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  return ::fsync(descriptor) == 0 ? 0 : errno;
}

int createFolder(const NewFile& folder) {
  if (::mkdir(folder.path.c_str(), 0755) != 0) return errno;
  if (folder.owner.empty()) return 0;
  // Without the package, the account may be yet to come.
  const auto account = process::findAccount(folder.owner);
  if (!account || ::chown(folder.path.c_str(), account->uid, account->gid) == 0) return 0;
  const int cause = errno;
  ::rmdir(folder.path.c_str());
  return cause;
}

int createFile(const NewFile& file) {
  if (!file.text) return createFolder(file);
  const int descriptor = ::open(file.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file.secret ? 0600 : 0644);
  if (descriptor < 0) return errno;
  const int cause = fillFile(descriptor, *file.text);
  ::close(descriptor);
  if (cause != 0) ::unlink(file.path.c_str());
  return cause;
}

Error alreadyThere(const std::filesystem::path& path) {
  return {fmt::format("{} already exists, so nothing was written; move it away, or give --config a file elsewhere",
                      visibleLine(path.string()))};
}

constexpr std::string_view kFirstConfig = R"(# Written by `turnpike init`. After a change, run `turnpike doctor`.
# Secrets come from the environment, so this file holds none. Relative paths start at its folder.

store: sqlite:{state}turnpike.db

{webhooks}admin:
  listen: {admin}  # The API and the console.
  token_file: {state}{tokenFile}  # The API's token is generated into this.

agents:
  coder:
    type: {protocol}
{agent}
channels:
  {name}:
    type: {platform}
    agent: coder
{channel}    # Who may talk to it: {people}.
    allow: {allow}
    # By default each request is put to whoever asked, and waits for them. To change that:
    # approvals:
    #   approvers: [ANOTHER_ID]
    #   rules:
    #     - {{name: lint, command: "make lint", then: allow}}
    #     - {{name: no-rm, command: "rm *", then: deny, reason: Ask a person to delete files.}}
)";

std::string sectionLines(std::string_view keys) {
  std::string lines;
  for (const std::string_view line : split(keys, '\n')) {
    if (!line.empty()) lines += fmt::format("    {}\n", line);
  }
  return lines;
}

std::string configFlag(const std::string& config) {
  return config == "turnpike.yaml" ? "" : " --config " + shellWord(config);
}

/// The service takes its variables from a file, and runs under an account of its own.
std::vector<std::string> stepsForService(std::vector<std::string> steps, const InitPlan& plan,
                                         const std::string& flag) {
  constexpr std::string_view kExport = "export ";
  for (std::string& step : steps) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(step, '\n')) {
      lines.push_back(line.starts_with(kExport) ? fmt::format("echo \"{}\" | sudo tee -a {}",
                                                              line.substr(kExport.size()), unit::kVariablesFile)
                                                : std::string(line));
    }
    step = join(lines, "\n");
  }
  if (plan.agent.usesFolder) {
    steps.push_back(fmt::format(
        "The agent runs as the account {}, which must own its folder, and which sees nothing in /home or /root.\n"
        "Install it in /usr/local or /opt, and put its API key in {}.",
        unit::kAccount, unit::kVariablesFile));
  }
  steps.push_back(
      fmt::format("Start it, and check it:\nsudo systemctl enable --now turnpike\nsudo turnpike status{}", flag));
  return steps;
}

/// If a script gives flags, its stdin is not read.
Prompter::Source sourceOfAnswers(const InitOptions& options) {
  if (options.yes) return Prompter::Source::defaults;
  if (::isatty(STDIN_FILENO) != 0) return Prompter::Source::terminal;
  const bool flagged = !options.platform.empty() || !options.agent.empty() || !options.agentCommand.empty() ||
                       !options.allow.empty() || !options.cwd.empty() || !options.credentials.empty() ||
                       std::ranges::any_of(options.more, [](const auto& flag) { return !flag.second.empty(); });
  return flagged ? Prompter::Source::defaults : Prompter::Source::pipe;
}

std::vector<NewFile> filesOfPlan(const InitPlan& plan, const std::filesystem::path& config) {
  std::vector<NewFile> files{{config, firstConfig(plan)}};
  for (const auto& [name, text] : plan.channel.files) files.push_back({config.parent_path() / name, text});
  if (!plan.newFolder.empty()) {
    files.push_back(
        {.path = config.parent_path() / plan.newFolder / "", .owner = plan.forService ? unit::kAccount : ""});
  }
  if (plan.forService && checkAbsent(unit::kVariablesFile)) files.push_back({unit::kVariablesFile, "", true});
  return files;
}

/// What is committed reaches every checkout, so `git add -A` must pass over the store and the token.
/// Gives the words that say so, or none if no repository holds `folder`.
std::string excludeFromGit(const std::filesystem::path& folder) {
  const auto repository = process::repositoryOf(folder);
  if (!repository) return "";
  const std::filesystem::path list = *repository / ".git/info/exclude";
  std::error_code ignored;
  std::filesystem::create_directory(list.parent_path(), ignored);
  const bool written = (std::ofstream(list, std::ios::app) << "\nturnpike.db*\nturnpike.token*\n" << std::flush).good();
  return written ? fmt::format("Told git to ignore the store and the admin token, in {}\n", visibleLine(list.string()))
                 : "Add turnpike.db* and turnpike.token* to .gitignore, as an agent can read what is committed.\n";
}

}  // namespace

Result<> checkAbsent(const std::filesystem::path& path) {
  std::error_code ignored;
  if (exists(std::filesystem::symlink_status(path, ignored))) return fail(alreadyThere(path));
  return {};
}

Result<> createFiles(const std::vector<NewFile>& files) {
  std::vector<std::filesystem::path> made;
  for (const NewFile& file : files) {
    if (isAsWanted(file)) continue;
    const int cause = createFile(file);
    if (cause == 0) {
      made.push_back(file.path);
      continue;
    }
    std::error_code ignored;
    for (const auto& path : made) std::filesystem::remove(path, ignored);
    if (cause == EEXIST) return fail(alreadyThere(file.path));
    return fail("cannot write {}: {}; give --config a file in a folder that exists and that you can write to",
                visibleLine(file.path.string()), std::generic_category().message(cause));
  }
  return {};
}

std::string firstConfig(const InitPlan& plan) {
  const std::string webhooks = fmt::format("webhooks:\n  listen: {}  # Where the platform calls us.\n\n",
                                           service::kWebhooksKeys.listen.fallback.value);
  return fmt::format(fmt::runtime(kFirstConfig), fmt::arg("webhooks", plan.channel.takesWebhooks ? webhooks : ""),
                     fmt::arg("state", plan.forService ? std::string(unit::kStateFolder) + "/" : ""),
                     fmt::arg("admin", service::kAdminKeys.listen.fallback.value),
                     fmt::arg("tokenFile", service::kAdminKeys.tokenFile.fallback.value),
                     fmt::arg("protocol", plan.protocol), fmt::arg("agent", sectionLines(plan.agent.keys)),
                     fmt::arg("name", plan.guide.channel), fmt::arg("platform", plan.platform),
                     fmt::arg("channel", sectionLines(plan.channel.keys)), fmt::arg("people", plan.guide.people),
                     fmt::arg("allow", config::literalList(plan.allow)));
}

std::string nextSteps(const InitPlan& plan, const std::filesystem::path& config) {
  std::vector<std::string> steps = plan.channel.steps;
  steps.insert(steps.end(), plan.agent.steps.begin(), plan.agent.steps.end());
  if (contains(plan.allow, config::kPlaceholderId)) {
    steps.push_back(fmt::format("In {}, put your id in place of {}. If you do not know it, the bot will tell you.",
                                config.string(), config::kPlaceholderId));
  }
  if (plan.forService) {
    steps = stepsForService(std::move(steps), plan, configFlag(config));
  } else {
    steps.push_back(
        fmt::format("Check it all, then start it:\nturnpike doctor{0}\nturnpike serve{0}", configFlag(config)));
  }
  steps.push_back(plan.channel.greeting + (plan.agent.greeting.empty() ? "" : " " + plan.agent.greeting));

  std::string text = "Next:\n";
  for (int number = 1; const std::string& step : steps) {
    text += fmt::format("  {}. {}\n", number++, replaceAll(step, "\n", "\n       "));
  }
  return text;
}

std::map<std::string, std::string> platformFlags() {
  std::map<std::string, std::string> flags;
  for (const auto& [name, platform] : service::platforms()) {
    if (platform.guide == nullptr) continue;
    const config::PlatformGuide guide = platform.guide();
    for (const config::Question& question : guide.questions) flags.emplace(question.flag, question.text);
  }
  return flags;
}

int init(const std::filesystem::path& config, const InitOptions& options) {
  if (const auto plain = checkTyped(config.string()); !plain) return printError(plain.error(), kExitBadInput);
  if (const auto absent = checkAbsent(config); !absent) return printError(absent.error(), kExitFailure);
  Prompter prompter(sourceOfAnswers(options), STDIN_FILENO);
  const auto plan = planInit(options, prompter, config);
  if (!plan) return printError(plan.error(), kExitBadInput);

  std::signal(SIGXFSZ, SIG_IGN);  // Otherwise a file size limit would leave half a file.
  const std::vector<NewFile> files = filesOfPlan(*plan, config);
  if (const auto created = createFiles(files); !created) return printError(created.error(), kExitFailure);

  std::string said;
  for (const auto& [name, text] : plan->channel.files) said += fmt::format("# {}\n{}\n", name, text);
  std::vector<std::string> names;
  for (const NewFile& file : files) names.push_back(file.path.string());
  said += fmt::format("Wrote {}\n{}\n", join(names, ", "), plan->forService ? "" : excludeFromGit(plan->configFolder));
  return exitStatusOf(emit(said + nextSteps(*plan, config)));
}

}  // namespace turnpike::cli
