#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/log.hpp"
#include "base/text/strings.hpp"
#include "process/account.hpp"
#include "process/bubblewrap.hpp"
#include "process/lasting_thread.hpp"
#include "process/launcher.hpp"
#include "process/programs.hpp"

namespace turnpike::process {
namespace {

constexpr Duration kExecTimeout = 5s;  // A slow disk can delay a child, and anyone under its account can suspend it.
constexpr int kReapWaitMilliseconds = 1000;
constexpr int kReportFd = STDERR_FILENO + 1;
constexpr int kWatchdogFd = kInfoFd + 1;
constexpr int kCannotExecute = 127;
constexpr std::string_view kElfMagic = "\177ELF";
static_assert(kInfoFd == kReportFd + 1);

/// All that the child needs between fork and exec. We have threads, so it may not allocate or lock there.
struct ExecPlan {
  std::array<int, 3> streams{};  // Its stdin, stdout and stderr.
  int info = -1;                 // Becomes kInfoFd, if it has a sandbox.
  int watchdog = -1;             // Becomes kWatchdogFd, likewise.
  pid_t parent = 0;
  std::optional<Account> account;
  std::string cwd;
  std::vector<std::string> paths;
  std::vector<char*> arguments;  // Each of these two ends with a null.
  std::vector<char*> variables;
};

/// What a child writes to its report pipe. A successful exec closes the pipe instead.
struct ExecFailure {
  enum class Step { prepare, switchAccount, enterFolder, searchPath, run };

  Step step = Step::prepare;
  int error = 0;
  std::size_t path = 0;
};

[[noreturn]] void giveUp(int report, ExecFailure failure) {
  while (::write(report, &failure, sizeof failure) < 0 && errno == EINTR) continue;
  ::_exit(kCannotExecute);
}

/// Leaves the standard streams, kReportFd, and any kInfoFd and kWatchdogFd open, and nothing else.
bool arrangeDescriptors(const ExecPlan& plan, int report) {
  int target = STDIN_FILENO;
  for (const int stream : plan.streams) {
    if (::dup2(stream, target++) < 0) return false;
  }
  if (::dup2(report, kReportFd) < 0 || ::fcntl(kReportFd, F_SETFD, FD_CLOEXEC) != 0) return false;
  if (plan.info >= 0 && (::dup2(plan.info, kInfoFd) < 0 || ::dup2(plan.watchdog, kWatchdogFd) < 0)) return false;
  ::closefrom(plan.info >= 0 ? kWatchdogFd + 1 : kInfoFd);
  return true;
}

/// bwrap's --die-with-parent misses a sandbox that is still being set up when we are killed. So a shell in the child's
/// group waits for our end of a pipe to close, and then kills the group. Returns an errno value.
int startWatchdog() {
  static_assert(kInfoFd == 4 && kWatchdogFd == 5);
  constexpr std::array<const char*, 4> kWords{"sh", "-c", "exec <&5 >&- 2>&- 4>&-; read _; kill -KILL 0", nullptr};
  const std::array<char*, 1> noVariables{};
  const int error =
      ::posix_spawn(nullptr, "/bin/sh", nullptr, nullptr, const_cast<char* const*>(kWords.data()), noVariables.data());
  ::close(kWatchdogFd);
  return error;
}

void restoreSignals() {
  for (int number = 1; number < NSIG; ++number) ::signal(number, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

/// The child's side of the fork.
[[noreturn]] void execute(const ExecPlan& plan, int report) {
  using enum ExecFailure::Step;
  if (::setsid() < 0 || !arrangeDescriptors(plan, report)) giveUp(report, {prepare, errno});
  // With the capabilities that we hold for switching accounts, any child could become root.
  const bool cleared = ::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0UL, 0UL, 0UL) == 0;
  if (!cleared && errno != EINVAL) giveUp(kReportFd, {prepare, errno});
  if (plan.account && !become(*plan.account)) giveUp(kReportFd, {switchAccount, errno});
  // A change of account clears this, so it comes after.
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != plan.parent) giveUp(kReportFd, {prepare, errno});
  if (plan.info >= 0) {
    leaveAbstractSockets();
    if (const int error = startWatchdog(); error != 0) giveUp(kReportFd, {prepare, error});
  }
  if (!plan.cwd.empty() && ::chdir(plan.cwd.c_str()) != 0) giveUp(kReportFd, {enterFolder, errno});
  restoreSignals();

  const auto [status, index] = searchPaths(plan.paths, /*forOtherAccount=*/false);
  if (status == ProgramStatus::missing) giveUp(kReportFd, {searchPath, ENOENT});
  if (status == ProgramStatus::notExecutable) giveUp(kReportFd, {searchPath, EACCES, index});
  const char* program = plan.info >= 0 ? plan.arguments.front() : plan.paths[index].c_str();
  ::execve(program, plan.arguments.data(), plan.variables.data());
  giveUp(kReportFd, {run, errno, index});
}

Result<Pid> forkAndExecute(const ExecPlan& plan, int report) {
  pid_t pid = -1;
  int error = 0;
  try {
    callOnLastingThread([&] {
      pid = ::fork();
      if (pid == 0) execute(plan, report);
      error = errno;
    });
  } catch (const std::system_error& noThread) {
    error = noThread.code().value();
  }
  if (pid < 0) return fail(Error{errorText(error)});
  return Pid(pid);
}

/// Fails unless we could also kill a child under that account.
Result<std::optional<Account>> accountFor(const std::string& user) {
  if (user.empty()) return std::nullopt;
  if (const auto lacks = ownPrivileges().lacks; !lacks.empty()) {
    return fail("to run it as {}, this process needs {}, and lacks {}", user, kSwitchingPrivileges, join(lacks, ", "));
  }
  return findAccount(user);
}

std::vector<std::string> variablesFor(Environment env, const std::optional<Account>& account) {
  if (account) env.insert({{"HOME", account->home}, {"USER", account->name}, {"LOGNAME", account->name}});
  std::vector<std::string> variables;
  for (const auto& [name, value] : env) variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

std::vector<char*> nullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string explainUnrunnable(int error, const std::string& program) {
  if (error == ENOENT) return fmt::format("the interpreter that {} names was not found; check its #! line", program);
  if (error != ENOEXEC) return errorText(error);
  return fmt::format("{} is neither a program for this machine nor a script with a #! line", program);
}

/// In a sandbox these would show only as bwrap's exit status.
Result<> checkRunnable(const Options& options, const std::optional<Account>& account) {
  const ActingAs acting(account);
  const Path program = locateProgram(options);
  const std::string start = readStart(program, kElfMagic.size());
  if (start.empty() || start == kElfMagic) return {};
  const std::vector<std::string> interpreter = interpreterOf(program);
  if (interpreter.empty()) return fail(Error{explainUnrunnable(ENOEXEC, program)});
  if (resolve(Path(options.cwd) / interpreter.front()).exists) return {};
  return fail(Error{explainUnrunnable(ENOENT, program)});
}

std::string explain(const ExecFailure& failure, const Options& options) {
  using enum ExecFailure::Step;
  const std::string why = errorText(failure.error);
  const std::string program = programPaths(options).at(failure.path);
  if (failure.step == switchAccount) return fmt::format("the system refused the change of account ({})", why);
  if (failure.step == enterFolder) {
    return fmt::format("its working folder {} is unusable ({}); check cwd", options.cwd, why);
  }
  if (failure.step == searchPath) {
    if (failure.error == EACCES) return fmt::format("{} is not an executable file; check its permissions", program);
    if (program == options.command.front()) return "the program was not found; check the path";
    return "the program was not found on PATH; install it, or give its full path";
  }
  return explainUnrunnable(failure.error, program);
}

/// The pipe closes unwritten when the exec succeeds.
Result<> readExecResult(int fd, const Options& options) {
  ExecFailure failure;
  const auto count = ::read(fd, &failure, sizeof failure);
  if (count == 0) return {};
  if (count < 0) failure.error = errno;
  return fail(Error{explain(failure, options)});
}

Result<Forked> forkAs(const std::optional<Account>& account, const Options& options, std::optional<Mounts> mounts) {
  Options run = mounts ? underBubblewrap(options, *mounts) : options;
  std::vector<std::string> variables = variablesFor(run.env, account);
  const auto holdsNul = [](const std::string& text) { return contains(text, '\0'); };
  if (std::ranges::any_of(run.command, holdsNul) || std::ranges::any_of(variables, holdsNul)) {
    return fail("an argument or a variable holds a NUL character; remove it");
  }

  auto input = makePipe();
  auto output = makePipe();
  auto errors = makePipe();
  for (const auto* pipe : {&input, &output, &errors}) {
    if (!*pipe) return fail(pipe->error());
    // This lets the child open /dev/stderr and the like. A pipe has no name by which anyone else could.
    if (account) ::fchmod((*pipe)->read.get(), DEFFILEMODE);
  }
  ::fcntl(input->write.get(), F_SETFL, O_NONBLOCK);
  auto report = makePipe();
  if (!report) return fail(report.error());
  auto info = mounts ? makePipe() : Pipe();
  if (!info) return fail(info.error());
  auto watchdog = mounts ? makePipe() : Pipe();
  if (!watchdog) return fail(watchdog.error());

  auto pid = forkAndExecute({.streams = {input->read.get(), output->write.get(), errors->write.get()},
                             .info = info->write.get(),
                             .watchdog = watchdog->read.get(),
                             .parent = ::getpid(),
                             .account = account,
                             .cwd = options.cwd,
                             .paths = programPaths(options),
                             .arguments = nullTerminated(run.command),
                             .variables = nullTerminated(variables)},
                            report->write.get());
  if (!pid) return fail(pid.error());
  return Forked{*std::move(pid),         std::move(input->write), std::move(output->read),    std::move(errors->read),
                std::move(report->read), std::move(info->read),   std::move(watchdog->write), std::move(mounts)};
}

}  // namespace

Pid::~Pid() {
  kill();
  for (int waited = 0; *this && waited < kReapWaitMilliseconds; ++waited) {
    if (::waitpid(number_, nullptr, WNOHANG) != 0) break;
    ::poll(nullptr, 0, 1);
  }
}

void Pid::terminate() const {
  if (*this) ::kill(-number_, SIGTERM);
}

void Pid::kill() const {
  if (!*this) return;
  ::kill(number_, SIGKILL);  // It may not have made its group yet.
  ::kill(-number_, SIGKILL);
}

Environment currentEnvironment() {
  Environment environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Result<Forked> forkChild(const Options& options, const PrivateFiles& ours) {
  const auto account = accountFor(options.user);
  if (!account) return fail(account.error());
  if (!options.sandbox) return forkAs(*account, options, std::nullopt);
  if (const auto possible = trySandbox(options.user); !possible) {
    if (!isolates(*account)) {
      return fail("it needs a sandbox, but {}; {}", possible.error().message, kWithoutSandbox);
    }
    log::warn("{} has no sandbox, so only its account confines it: {}", options.name, possible.error().message);
    return forkAs(*account, options, std::nullopt);
  }
  return checkRunnable(options, *account).and_then([&] {
    return forkAs(*account, options, planMounts(options, *account, ours));
  });
}

Result<Forked> forkUnderBubblewrap(const Options& options, Mounts mounts) {
  return accountFor(options.user).and_then([&](const auto& account) {
    return forkAs(account, options, std::move(mounts));
  });
}

Task<Result<>> awaitExec(Reactor& reactor, Fd report, Options options) {
  const auto pipe = reactor.watch(std::move(report));
  bool late = false;
  const Timer timeout = reactor.after(kExecTimeout, [&] {
    late = true;
    pipe->wake();
  });
  while (!pipe->readableNow()) {
    if (late) co_return fail(Error{errorText(ETIMEDOUT)});
    co_await pipe->ready(Direction::read);
  }
  co_return readExecResult(pipe->fd(), options);
}

}  // namespace turnpike::process
