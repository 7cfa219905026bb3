#include "bridge/cli/client/api_client.hpp"

#include <system_error>

#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "bridge/service/listener_settings.hpp"
#include "bridge/service/settings.hpp"
#include "net/http/url.hpp"

namespace turnpike::cli {
namespace {

constexpr const char* kTokenVariable = "TURNPIKE_TOKEN";

Result<ApiAccess> accessByUrl(std::string url, const std::string& token) {
  if (const auto parsed = net::parseUrl(url); !parsed) return fail("--url: {}", parsed.error().message);
  if (url.find_first_of("?#") != std::string::npos) return fail("--url: the URL must have no query or fragment");
  if (token.empty()) return fail("--url needs a token; put it in {}", kTokenVariable);
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with("/v1")) url.resize(url.rfind('/'));
  return ApiAccess{std::move(url), token};
}

Result<ApiAccess> accessByConfig(const config::Document& document, std::string token) {
  const config::Section admin = document.root().section("admin");
  document.root().skipRest();
  admin.skipRest();

  const net::Endpoint listen = net::parseEndpoint(admin.get(service::kAdminKeys.listen)).value_or(net::Endpoint());
  if (listen.port == 0)
    admin.fault(service::kAdminKeys.listen, "gives no address and fixed port to call; write one, or use --url");
  if (token.empty()) token = admin.get(service::kAdminKeys.token);
  const auto tokenFile = token.empty() ? admin.get(service::kAdminKeys.tokenFile) : std::filesystem::path();
  const config::Section tls = admin.section(service::kAdminKeys.tls);
  tls.skipRest();
  std::string certificate =
      tls.has(service::kTlsKeys.certificate) ? tls.get(service::kTlsKeys.certificate).string() : "";
  if (const auto faults = document.faults(); !faults.empty()) {
    return fail("{}. To reach a running bridge without this file, give --url and {}", faults.front(), kTokenVariable);
  }

  if (token.empty()) {
    if (std::error_code error; !std::filesystem::exists(tokenFile, error) && !error) {
      return fail("there is no token in {} yet; start the bridge with turnpike serve, or set {}", tokenFile.string(),
                  kTokenVariable);
    }
    const auto generated = service::readToken(tokenFile);
    if (!generated) return fail("{}. Or set {}", generated.error().message, kTokenVariable);
    token = *generated;
  }
  std::string url = net::urlOfListener(listen, !certificate.empty());
  return ApiAccess{std::move(url), std::move(token), true, std::move(certificate)};
}

constexpr Duration kCallTimeout = 10s;
constexpr std::size_t kMaxReplyBytes = std::size_t{128} << 20U;  // A page of the largest requests.
constexpr std::size_t kMaxProblemBytes = 500;
constexpr int kItemsPerPage = 100;

/// Keeps an error's own fix, if it has one. A command has no `ca_file`, so it names OpenSSL's variable instead.
std::string causeOfSilence(const std::string& message) {
  if (message.find("; ") == std::string::npos) return message + "; check that the bridge is running";
  return replaceAll(message, "set ca_file", "set SSL_CERT_FILE");
}

std::string causeOfRefusal(int status, const Json& problem) {
  if (status == 401) return "the bridge does not know this token; check TURNPIKE_TOKEN, or admin.token in the config";
  const std::string detail = stringAt(problem, "detail");
  if (!detail.empty()) return fmt::format("the bridge answered {}: {}", status, detail);
  return fmt::format("the answer (HTTP {}) is not from Turnpike's API; check that the address is admin.listen", status);
}

}  // namespace

Result<ApiAccess> findApi(const Remote& remote, const config::Variables& variables) {
  const auto given = variables.find(kTokenVariable);
  const std::string token(given == variables.end() ? std::string_view() : trim(given->second));
  // A job whose secret is missing must not fall back to the admin's token.
  if (given != variables.end() && token.empty()) return fail("{} is empty; give it a token", kTokenVariable);
  if (remote.url) return accessByUrl(*remote.url, token);
  return accessByConfig(config::Document::load(remote.config, variables), token);
}

Result<ApiClient> ApiClient::open(net::Network& network, const Remote& remote) {
  auto access = findApi(remote, process::currentEnvironment());
  if (!access) return fail(access.error());
  auto http =
      network.client({.maxResponseBytes = kMaxReplyBytes,
                      .ownCertificate = access->fromConfig ? std::optional(access->certificate) : std::nullopt});
  if (!http) return fail(http.error());
  return ApiClient(*std::move(access), *std::move(http));
}

Task<ApiReply> ApiClient::get(std::string path, net::Fields query, Duration wait) {
  if (wait > 0ms) query.emplace_back("wait", formatDuration(wait));
  if (!query.empty()) path += "?" + net::encodeForm(query);
  return send({.url = std::move(path)}, wait + kCallTimeout);
}

Task<ApiReply> ApiClient::post(std::string path, Json body) {
  return send({"POST", std::move(path), {{"Content-Type", "application/json"}}, toText(body)}, kCallTimeout);
}

Task<Result<>> ApiClient::eachPage(std::string path, net::Fields query, std::string name, PageHandler handle) {
  query.emplace_back("limit", std::to_string(kItemsPerPage));
  std::string after;
  while (true) {
    net::Fields asked = query;
    if (!after.empty()) asked.emplace_back("after", after);
    const ApiReply page = co_await get(path, std::move(asked), 0ms);
    if (!page) co_return fail("{}", page.error().message);
    if (!member(*page, name).is_array()) co_return fail("the answer holds no list of {}; check the address", name);
    if (auto handled = handle(arrayAt(*page, name)); !handled) co_return handled;

    const Json& next = member(*page, "next");
    if (next.is_null()) co_return Result<>();
    std::string cursor = next.is_string() ? stringAt(*page, "next") : toText(next);
    if (cursor == after) co_return fail("the same page of {} came twice; check for a cache on the way", name);
    after = std::move(cursor);
  }
}

Task<ApiReply> ApiClient::send(net::Request request, Duration timeout) {
  request.url.insert(0, access_.url + "/v1");
  request.headers.emplace_back("Authorization", "Bearer " + access_.token);
  const net::HttpResult response = co_await http_->send(std::move(request), timeout);
  co_return read(response).map_error([this](ApiError error) {
    error.message = visibleLine(shorten(masker().mask(error.message), kMaxProblemBytes));
    return error;
  });
}

ApiReply ApiClient::read(const net::HttpResult& response) {
  if (!response) {
    return tl::unexpected(ApiError{causeOfSilence(response.error().message), true, response.error().maybeSent});
  }
  const int status = response->status;
  Json body = parseJson(response->body).value_or(Json());
  if (status / 100 == 2 && body.is_object()) return body;
  const bool serverFault = status >= 500;
  return tl::unexpected(
      ApiError{causeOfRefusal(status, body), serverFault || status == 408 || status == 429, serverFault, status});
}

}  // namespace turnpike::cli
