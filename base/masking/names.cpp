#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>

#include "base/masking/find_secrets.hpp"

namespace turnpike {
namespace {

constexpr auto kSecretOptions = std::to_array<SecretOption>({
    {"curl", "-u", ':'},
    {"curl", "--user", ':'},
    {"curl", "-U", ':'},
    {"curl", "--proxy-user", ':'},
    {"http", "-a", ':'},
    {"http", "--auth", ':'},
    {"smbclient", "-U", '%'},
    {"lftp", "-u", ','},
    {"mysql", "-p", 0, true},
    {"mariadb", "-p", 0, true},
    {"mysqldump", "-p", 0, true},
    {"mysqladmin", "-p", 0, true},
    {"7z", "-p", 0, true},
    {"sshpass", "-p"},
    {"login", "-p"},
    {"redis-cli", "-a"},
    {"mongo", "-p"},
    {"mongosh", "-p"},
    {"mongodump", "-p"},
    {"mongorestore", "-p"},
    {"sqlcmd", "-P"},
    {"zip", "-P"},
    {"unzip", "-P"},
    {"ldapsearch", "-w"},
    {"ldapadd", "-w"},
    {"ldapmodify", "-w"},
    {"ipmitool", "-P"},
    {"mosquitto_pub", "-P"},
    {"mosquitto_sub", "-P"},
    {"openssl", "-k"},
    {"curl", "--oauth2-bearer"},
    {"ssh-keygen", "-N"},
});

/// Whether the last `size` bytes of `name` are a word of their own, as in `db_pass` and `dbPass` but not `bypass`.
bool endsInWord(std::string_view name, std::size_t size) {
  if (size == name.size()) return true;
  const CharClass before = classOf(name[name.size() - size - 1]);
  return before == CharClass::other ||
         (before != CharClass::upper && classOf(name[name.size() - size]) == CharClass::upper);
}

}  // namespace

Confidence confidenceInName(std::string_view name) {
  constexpr std::size_t kLongestEnding = 24;
  // Every word of every card and log line comes here, so this does not allocate.
  std::array<char, kLongestEnding> letters{};
  std::size_t size = 0;
  for (const char c : name.substr(name.size() - std::min(name.size(), kLongestEnding))) {
    if (classOf(c) != CharClass::other)
      letters.at(size++) = classOf(c) == CharClass::upper ? static_cast<char>(c - 'A' + 'a') : c;
  }
  const std::string_view plain(letters.data(), size);
  if (plain.empty() || classOf(plain.back()) == CharClass::digit) return Confidence::none;
  const auto endsIn = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(
        endings, [&](std::string_view ending) { return ending.back() == plain.back() && plain.ends_with(ending); });
  };
  const auto lastWordIs = [&](std::string_view word) { return plain.ends_with(word) && endsInWord(name, word.size()); };
  const bool variable = !hasClass(name, CharClass::lower);

  if (endsIn({"password", "passwd", "passphrase", "storepass", "keypass", "sshpass", "authorization", "clientsecret",
              "apikey", "accesskey", "secretkey", "privatekey", "masterkey", "accountkey", "signingkey", "licensekey",
              "encryptionkey", "secretkeybase", "subscriptionkey"})) {
    return Confidence::high;
  }
  const bool count = endsIn({"token"}) && (plain.starts_with("max") || endsIn({"maxtoken", "numtoken"}));
  if (count || name == "--secret" || (variable && name.ends_with("_KEY"))) return Confidence::ambiguous;
  if (endsIn({"token"})) return variable || plain != "token" ? Confidence::high : Confidence::medium;
  if (endsIn({"secret"}) || lastWordIs("pass") || lastWordIs("pwd") || lastWordIs("pw")) {
    return variable ? Confidence::high : Confidence::medium;
  }
  if (endsIn({"cookie", "credential", "credentials"}) || lastWordIs("auth")) return Confidence::medium;
  if (variable && name.ends_with("_PAT")) return Confidence::medium;
  return plain == "sig" || endsIn({"amzsignature", "authkey", "appkey", "keydata"}) ? Confidence::low
                                                                                    : Confidence::none;
}

bool hasSecretOptions(std::string_view program) {
  return std::ranges::find(kSecretOptions, program, &SecretOption::program) != kSecretOptions.end();
}

const SecretOption* secretOptionOf(std::string_view program, std::string_view word) {
  const auto* found = std::ranges::find_if(kSecretOptions, [&](const SecretOption& each) {
    return each.program == program && (each.option.size() == 2 ? word.starts_with(each.option) : word == each.option);
  });
  return found == kSecretOptions.end() ? nullptr : found;
}

}  // namespace turnpike
