#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/waiting.hpp"
#include "base/json.hpp"
#include "net/http/json_response.hpp"
#include "net/http/url.hpp"
#include "net/network.hpp"
#include "tests/support/fake_process.hpp"

namespace turnpike::test {

using net::jsonResponse;

inline net::HttpResult neverSent() { return tl::unexpected(net::HttpError{"connection refused", false}); }
inline net::HttpResult replyLost() { return tl::unexpected(net::HttpError{"connection reset", true}); }

/// A request that a client sent.
struct Call {
  net::Request request;
  Time at;
  std::string path;  // Decoded.
  net::Fields query;

  /// From the query or a form.
  std::optional<std::string> argument(std::string_view name) const {
    if (auto value = net::field(query, name)) return value;
    return net::field(net::decodeForm(request.body).value_or(net::Fields()), name);
  }

  Json json() const { return parseJson(request.body).value_or(Json()); }
};

/// The server's end of a WebSocket that a client opened.
struct SocketPeer {
  SocketPeer(Executor& executor, std::string at) : url(std::move(at)), changed(executor) {}

  /// Nullopt ends the connection.
  void say(std::optional<std::string> message) {
    unread.push_back(std::move(message));
    changed.notify();
  }

  std::string url;
  net::Fields responseHeaders;
  std::vector<std::string> heard;
  bool closed = false;           // By the client.
  std::optional<int> closeCode;  // The client's, if it chose one.
  std::optional<int> endCode;    // Ours, for when say() ends the connection.
  std::deque<std::optional<std::string>> unread;
  Signal changed;
};

/// Plays HTTP servers, children and standard input. A request with no answer waits for one until it times out.
///
/// A `pattern` is any part of `METHOD /decoded/path`.
class FakeNetwork final : public net::Network {
 public:
  explicit FakeNetwork(Executor& executor) : executor_(executor), scripted_(executor) {}

  /// Answers one request. These are used in order, and before any standing answer.
  void once(std::string pattern, net::HttpResult answer) {
    once_.push_back({std::move(pattern), std::move(answer)});
    scripted_.notify();
  }

  /// Answers every request. The latest that matches is used.
  void always(std::string pattern, net::HttpResult answer) {
    always_.push_front({std::move(pattern), std::move(answer)});
    scripted_.notify();
  }

  std::vector<Call> calls(std::string_view pattern = "") const {
    std::vector<Call> found;
    std::ranges::copy_if(calls_, std::back_inserter(found), [&](const Call& call) { return matches(call, pattern); });
    return found;
  }

  /// Makes streamed bodies fall silent after their text, instead of ending.
  void holdStreams() { holdsStreams_ = true; }
  int openStreams() const { return openStreams_; }

  /// Every WebSocket that was opened, oldest first.
  std::deque<SocketPeer>& sockets() { return sockets_; }

  /// Adds a line to standard input; nullopt ends it.
  void type(std::optional<std::string> line) {
    input_.push_back(std::move(line));
    scripted_.notify();
  }

  Result<std::unique_ptr<net::HttpClient>> client(const net::ClientOptions& /*options*/) override {
    return std::make_unique<Client>(*this);
  }

  Result<std::unique_ptr<net::HttpServer>> serve(const net::ServerOptions& /*options*/,
                                                 net::Handler /*handler*/) override {
    return fail("the fake network has no servers");
  }

  /// A program named `missing` fails to start.
  std::unique_ptr<process::Process> spawn(const process::Options& options) override {
    FakeChild& child = children.emplace_back(executor_);
    child.options = options;
    child.onMessage = [this, &child](const Json& message) { onMessage(child, message); };
    if (options.command.front() == "missing") {
      child.start = fail("missing: no such program");
      child.exit("could not be started");
    }
    mostAlive = std::max(mostAlive, std::ranges::count_if(children, std::logical_not(), &FakeChild::fate));
    return std::make_unique<FakeProcess>(child);
  }

  std::unique_ptr<process::LineReader> standardInput() override { return std::make_unique<Input>(*this); }

  std::function<void(FakeChild&, const Json&)> onMessage = [](FakeChild& /*child*/, const Json& /*message*/) {};
  std::deque<FakeChild> children;
  std::ptrdiff_t mostAlive = 0;

 private:
  struct Scripted {
    std::string pattern;
    net::HttpResult answer;
  };

  struct Body final : net::Body {
    Body(FakeNetwork& owner, std::string text) : network(owner), unread(std::move(text)) { ++network.openStreams_; }
    ~Body() override { --network.openStreams_; }
    Task<Result<std::string>> read(Duration idle) override {
      if (!unread.empty() || !network.holdsStreams_) co_return std::exchange(unread, {});
      co_await sleep(network.executor_, idle);
      co_return fail("nothing came");
    }
    FakeNetwork& network;
    std::string unread;
  };

  struct Socket final : net::WebSocket {
    explicit Socket(SocketPeer& other) : peer(other) {}
    ~Socket() override { peer.closed = true; }
    const net::Fields& headers() const override { return peer.responseHeaders; }
    void close(int code) override {
      peer.closed = true;
      peer.closeCode = code;
    }
    Task<net::Received> receive() override {
      while (peer.unread.empty()) co_await peer.changed.wait(24h);
      std::optional<std::string> message = peer.unread.front();
      if (!message) co_return tl::unexpected(net::SocketEnd{"the connection was dropped", peer.endCode});
      peer.unread.pop_front();
      co_return *std::move(message);
    }
    bool send(std::string text) override {
      peer.heard.push_back(std::move(text));
      return true;
    }
    SocketPeer& peer;
  };

  struct Client final : net::HttpClient {
    explicit Client(FakeNetwork& owner) : network(owner) {}
    Task<net::HttpResult> send(net::Request request, Duration timeout) override {
      return network.exchange(std::move(request), timeout);
    }
    Task<net::StreamResult> open(net::Request request, Duration timeout) override {
      const auto answer = co_await network.exchange(std::move(request), timeout);
      if (!answer) co_return tl::unexpected(answer.error());
      co_return net::StreamedResponse{answer->status, answer->headers, std::make_unique<Body>(network, answer->body)};
    }
    Task<net::UpgradeResult> openWebSocket(std::string url, net::Fields /*headers*/, Duration /*timeout*/) override {
      co_return std::make_unique<Socket>(network.sockets_.emplace_back(network.executor_, std::move(url)));
    }
    FakeNetwork& network;
  };

  struct Input final : process::LineReader {
    explicit Input(FakeNetwork& owner) : network(owner) {}
    Task<Result<std::optional<std::string>>> readLine() override {
      while (network.input_.empty()) co_await network.scripted_.wait(24h);
      auto line = std::move(network.input_.front());
      network.input_.pop_front();
      co_return line;
    }
    FakeNetwork& network;
  };

  static bool matches(const Call& call, std::string_view pattern) {
    return (call.request.method + " " + call.path).find(pattern) != std::string::npos;
  }

  std::optional<net::HttpResult> answerTo(const Call& call) {
    const auto fits = [&](const Scripted& scripted) { return matches(call, scripted.pattern); };
    if (const auto found = std::ranges::find_if(once_, fits); found != once_.end()) {
      net::HttpResult answer = std::move(found->answer);
      once_.erase(found);
      return answer;
    }
    if (const auto found = std::ranges::find_if(always_, fits); found != always_.end()) return found->answer;
    return std::nullopt;
  }

  Task<net::HttpResult> exchange(net::Request request, Duration timeout) {
    const net::Target target = net::parseTarget(net::parseUrl(request.url).value().target).value();
    Call call{.request = std::move(request), .at = executor_.now(), .query = target.query};
    for (const std::string& segment : target.path) call.path += "/" + segment;
    calls_.push_back(call);

    const Time deadline = call.at + timeout;
    while (executor_.now() < deadline) {
      if (auto answer = answerTo(call)) co_return *std::move(answer);
      co_await scripted_.wait(deadline - executor_.now());
    }
    co_return tl::unexpected(net::HttpError{"timed out", true});
  }

  Executor& executor_;
  Signal scripted_;
  std::deque<Scripted> once_;
  std::deque<Scripted> always_;
  std::deque<std::optional<std::string>> input_;
  std::vector<Call> calls_;
  std::deque<SocketPeer> sockets_;
  bool holdsStreams_ = false;
  int openStreams_ = 0;
};

}  // namespace turnpike::test
