#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

/// This machine's accounts, and running a child under one.
namespace turnpike::process {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;  // All of them.
  std::string home;
};

/// By name or, failing that, by number.
Result<Account> findAccount(const std::string& user);

/// The account that a child's `user` names. Nothing if that is empty, as the child then has this process's.
Result<std::optional<Account>> accountOf(const std::string& user);

/// The home of that account, or with no name of this process's. It skips the groups, which take every name service.
std::optional<std::string> homeOf(const std::string& user);

/// What it takes to start a child under another account, and to end it.
constexpr std::string_view kSwitchingPrivileges = "CAP_SETUID, CAP_SETGID and CAP_KILL";

struct Privileges {
  uid_t uid = 0;
  std::vector<std::string> lacks;  // Of kSwitchingPrivileges.
};

Privileges ownPrivileges();

/// Takes the account for good, and drops every capability. Sets errno if it fails. Safe between fork and exec.
bool become(const Account& account);

/// While it lives, this thread alone has the account's access to files. With no account it does nothing.
class ActingAs {
 public:
  explicit ActingAs(const std::optional<Account>& account);
  ActingAs(const ActingAs&) = delete;
  ~ActingAs();

 private:
  std::optional<std::vector<gid_t>> ownGroups_;
  int dumpable_ = 0;
};

/// Makes this process not dumpable: others under its account cannot read its memory, environment or descriptors.
Result<> hideMemory();

}  // namespace turnpike::process
