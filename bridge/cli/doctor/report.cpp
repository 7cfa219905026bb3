#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "base/json.hpp"
#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "bridge/cli/doctor/doctor.hpp"

namespace turnpike::cli {
namespace {

constexpr std::size_t kMaxFindingBytes = 800;
constexpr std::size_t kSharedLineBytes = 120;

std::string_view wordForLevel(Finding::Level level) {
  return sessions::names("ok", "warning", "broken").at(static_cast<std::size_t>(level));
}

std::string fitToShow(std::string_view text, const Masker& masker) {
  return visibleLine(shorten(replaceAll(masker.mask(text), "\n", " "), kMaxFindingBytes));
}

std::string titleOfPart(const std::string& kind, const std::string& name) {
  return name.empty() ? kind : kind + " " + name;
}

std::ptrdiff_t countFindings(const Diagnosis& diagnosis, Finding::Level level) {
  std::ptrdiff_t count = 0;
  for (const PartFindings& part : diagnosis) count += std::ranges::count(part.findings, level, &Finding::level);
  return count;
}

/// What is well with a part. Short findings share a line.
std::vector<std::string> linesOfHealth(const PartFindings& part) {
  std::vector<std::string> lines;
  for (const Finding& finding : part.findings) {
    if (finding.level != Finding::Level::ok) continue;
    if (!lines.empty() && lines.back().size() + finding.what.size() < kSharedLineBytes) {
      lines.back() += "; " + finding.what;
    } else {
      lines.push_back(finding.what);
    }
  }
  return lines;
}

/// One finding, and the parts of one kind that have it.
struct SharedFinding {
  std::string kind;
  std::vector<std::string> names;
  Finding finding;
};

std::vector<SharedFinding> sharedFindingsAt(Finding::Level level, const Diagnosis& diagnosis) {
  std::vector<SharedFinding> shared;
  for (const PartFindings& part : diagnosis) {
    for (const Finding& finding : part.findings) {
      if (finding.level != level) continue;
      auto same = std::ranges::find_if(shared, [&](const SharedFinding& each) {
        return each.kind == part.kind && each.finding.what == finding.what && each.finding.fix == finding.fix;
      });
      if (same == shared.end()) same = shared.insert(same, {part.kind, {}, finding});
      if (!contains(same->names, part.name)) same->names.push_back(part.name);
    }
  }
  return shared;
}

}  // namespace

void addFinding(Diagnosis& diagnosis, const std::string& kind, const std::string& name, Finding finding) {
  auto part =
      std::ranges::find_if(diagnosis, [&](const PartFindings& each) { return each.kind == kind && each.name == name; });
  if (part == diagnosis.end()) part = diagnosis.insert(part, {kind, name, {}});
  part->findings.push_back(std::move(finding));
}

Finding findingOfError(const Error& error) { return Finding::ofError(error.message, "correct that in the config"); }

bool anyBroken(const Diagnosis& diagnosis) { return countFindings(diagnosis, Finding::Level::broken) > 0; }

std::string diagnosisText(const Diagnosis& diagnosis, const Masker& masker) {
  std::size_t width = 0;
  for (const PartFindings& part : diagnosis) width = std::max(width, titleOfPart(part.kind, part.name).size());
  std::string text;
  const auto addRow = [&](std::string_view level, std::string_view title, std::string_view words) {
    text += fmt::format("{:<7}  {:<{}}  {}\n", level, title, width, fitToShow(words, masker));
  };

  // The worst findings come last, where a terminal leaves them in view.
  for (const PartFindings& part : diagnosis) {
    const std::vector<std::string> lines = linesOfHealth(part);
    if (!lines.empty()) addRow("ok", titleOfPart(part.kind, part.name), lines.front());
    for (std::size_t index = 1; index < lines.size(); ++index) addRow("", "", lines[index]);
  }
  for (const auto level : {Finding::Level::warning, Finding::Level::broken}) {
    for (const auto& [kind, names, finding] : sharedFindingsAt(level, diagnosis)) {
      if (names.size() == 1) {
        addRow(wordForLevel(level), titleOfPart(kind, names.front()), finding.what);
      } else {
        addRow(wordForLevel(level), kind + "s", fmt::format("each of {}: {}", join(names, ", "), finding.what));
      }
      if (!finding.fix.empty()) addRow("", "", "fix: " + finding.fix);
    }
  }
  const auto broken = countFindings(diagnosis, Finding::Level::broken);
  const auto warnings = countFindings(diagnosis, Finding::Level::warning);
  return fmt::format("{}\n{} {}, {} {}.\n", text, broken, broken == 1 ? "fault" : "faults", warnings,
                     warnings == 1 ? "warning" : "warnings");
}

std::string diagnosisJson(const Diagnosis& diagnosis, const Masker& masker) {
  Json findings = Json::array();
  for (const PartFindings& part : diagnosis) {
    for (const Finding& finding : part.findings) {
      findings.push_back({{"level", wordForLevel(finding.level)},
                          {"kind", part.kind},
                          {"name", part.name.empty() ? Json() : Json(part.name)},
                          {"what", fitToShow(finding.what, masker)},
                          {"fix", finding.fix.empty() ? Json() : Json(fitToShow(finding.fix, masker))}});
    }
  }
  return toText({{"ok", !anyBroken(diagnosis)}, {"findings", findings}}, 2) + "\n";
}

}  // namespace turnpike::cli
