#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "base/async/waiting.hpp"
#include "base/json.hpp"
#include "process/process.hpp"

namespace turnpike::test {

/// The far end of a child's pipes, played by the test.
struct FakeChild {
  explicit FakeChild(Executor& executor) : changed(executor) {}

  void print(Result<std::optional<std::string>> line) {
    output.push_back(std::move(line));
    changed.notify();
  }

  void exit(std::string how) {
    if (!fate) fate = std::move(how);
    changed.notify();
  }

  process::Options options;
  Result<> start;
  std::string written;
  std::vector<Json> received;
  std::function<void(const Json&)> onMessage;
  std::deque<Result<std::optional<std::string>>> output;
  std::optional<std::string> fate;
  std::optional<int> exitStatus;
  std::string rest;  // Its output, for a reader that takes it whole.
  std::string stderrTail;
  bool reads = true;
  bool leavesAtEndOfInput = true;
  bool inputClosed = false;
  Signal changed;
};

class FakeProcess final : public process::Process {
 public:
  explicit FakeProcess(FakeChild& child) : child_(child) {}

  Task<Result<>> started() override { co_return child_.start; }

  bool write(std::string data) override {
    if (!child_.reads || child_.inputClosed || child_.fate) return false;
    child_.written += data;
    child_.received.push_back(Json::parse(data));
    child_.onMessage(child_.received.back());
    return true;
  }

  void closeInput() override {
    child_.inputClosed = true;
    if (child_.leavesAtEndOfInput) child_.exit("exited with status 0");
  }

  void terminate() override { child_.exit("was killed by SIGTERM"); }
  void kill() override { child_.exit("was killed by SIGKILL"); }
  std::optional<int> exitStatus() const override { return child_.exitStatus; }
  std::string stderrTail() const override { return child_.stderrTail; }

  Task<std::string> exited() override {
    while (!child_.fate) co_await child_.changed.wait(kForever);
    co_return *child_.fate;
  }

  Task<std::string> readRest(std::size_t /*maxBytes*/) override {
    co_await exited();
    co_return child_.rest;
  }

  Task<Result<std::optional<std::string>>> readLine() override {
    while (child_.output.empty() && !child_.fate) co_await child_.changed.wait(kForever);
    if (child_.output.empty()) co_return std::nullopt;
    auto line = std::move(child_.output.front());
    child_.output.pop_front();
    co_return line;
  }

 private:
  static constexpr Duration kForever = 1000h;

  FakeChild& child_;
};

}  // namespace turnpike::test
