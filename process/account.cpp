#include "process/account.hpp"

#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <tuple>
#include <utility>

#include "base/text/strings.hpp"
#include "process/descriptor.hpp"

namespace turnpike::process {
namespace {

constexpr std::size_t kMaxAccountBytes = std::size_t{64} << 10U;
constexpr int kMaxAccountGroups = 65'536;  // The kernel's limit.

using CapabilitySets = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

/// `call` is SYS_capget or SYS_capset.
bool exchangeCapabilities(long call, CapabilitySets& sets) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  return ::syscall(call, &header, sets.data()) == 0;
}

void setFileIds(uid_t uid, gid_t gid, const std::vector<gid_t>& groups) {
  ::syscall(SYS_setgroups, groups.size(), groups.data());  // The C library's would change every thread.
  ::setfsgid(gid);
  ::setfsuid(uid);
}

/// Looks for `name` if there is one, and then for `number`.
Result<Account> findWithoutGroups(const std::string& name, std::optional<std::int64_t> number) {
  std::vector<char> strings(kMaxAccountBytes);
  passwd entry{};
  passwd* found = nullptr;
  int error = name.empty() ? 0 : ::getpwnam_r(name.c_str(), &entry, strings.data(), strings.size(), &found);
  if (found == nullptr && number && std::in_range<uid_t>(*number)) {
    error = ::getpwuid_r(static_cast<uid_t>(*number), &entry, strings.data(), strings.size(), &found);
  }
  if (error != 0 && error != ENOENT) return fail("the account {} cannot be looked up ({})", name, errorText(error));
  if (found == nullptr) return fail("the account {} does not exist here", name);
  return Account{entry.pw_name, entry.pw_uid, entry.pw_gid, {}, entry.pw_dir};
}

}  // namespace

Result<Account> findAccount(const std::string& user) {
  auto account = findWithoutGroups(user, parseInteger(user));
  if (!account) return account;
  int count = kMaxAccountGroups;
  std::vector<gid_t> groups(kMaxAccountGroups);
  if (::getgrouplist(account->name.c_str(), account->gid, groups.data(), &count) < 0) {
    return fail("the account {} is in over {} groups", user, kMaxAccountGroups);
  }
  account->groups.assign(groups.begin(), groups.begin() + count);
  return account;
}

Result<std::optional<Account>> accountOf(const std::string& user) {
  if (user.empty()) return std::nullopt;
  return findAccount(user);
}

std::optional<std::string> homeOf(const std::string& user) {
  const auto account = user.empty() ? findWithoutGroups("", ::geteuid()) : findWithoutGroups(user, parseInteger(user));
  return account ? std::optional(account->home) : std::nullopt;
}

Privileges ownPrivileges() {
  CapabilitySets sets{};
  exchangeCapabilities(SYS_capget, sets);
  Privileges privileges{.uid = ::geteuid()};
  const auto need = [&](unsigned capability, const char* name) {
    if ((sets[0].effective & (1U << capability)) == 0) privileges.lacks.emplace_back(name);
  };
  need(CAP_SETUID, "CAP_SETUID");
  need(CAP_SETGID, "CAP_SETGID");
  need(CAP_KILL, "CAP_KILL");
  return privileges;
}

bool become(const Account& account) {
  // Only leaving root drops capabilities by itself. Emptying these sets empties the ambient one too.
  CapabilitySets none{};
  return ::setgroups(account.groups.size(), account.groups.data()) == 0 &&
         ::setresgid(account.gid, account.gid, account.gid) == 0 &&
         ::setresuid(account.uid, account.uid, account.uid) == 0 && exchangeCapabilities(SYS_capset, none);
}

ActingAs::ActingAs(const std::optional<Account>& account) {
  if (!account) return;
  ownGroups_.emplace(static_cast<std::size_t>(::getgroups(0, nullptr)));
  std::ignore = ::getgroups(static_cast<int>(ownGroups_->size()), ownGroups_->data());
  // These ids are this thread's alone, but changing them resets whether the whole process is dumpable.
  dumpable_ = ::prctl(PR_GET_DUMPABLE);
  setFileIds(account->uid, account->gid, account->groups);
}

ActingAs::~ActingAs() {
  if (!ownGroups_) return;
  setFileIds(::geteuid(), ::getegid(), *ownGroups_);
  ::prctl(PR_SET_DUMPABLE, dumpable_ == 1 ? 1UL : 0UL);
}

Result<> hideMemory() {
  if (::prctl(PR_SET_DUMPABLE, 0UL) == 0) return {};
  return fail("cannot hide this process's memory from its agents: {}; allow it to call prctl", errorText(errno));
}

}  // namespace turnpike::process
