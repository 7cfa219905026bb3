#include "channels/mattermost/markdown.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "base/text/unicode.hpp"

namespace turnpike::channels::mattermost {
namespace {

constexpr std::size_t kMaxPostBytes = 16'383;  // The server counts characters, so this is on the safe side.
constexpr std::size_t kMaxListDepth = 6;
constexpr std::string_view kZeroWidthSpace = "\u200B";
constexpr std::string_view kNoBreakSpace = "\u00A0";   // The web app takes it for a space, which may indent code.
constexpr std::string_view kNewlineSymbol = "\u2424";  // The web app takes it for a line break.

/// The web app typesets TeX. It also wraps no code that has a language, so a card's command or diff could end out of
/// sight.
constexpr auto kUnnamedLanguages = std::to_array<std::string_view>({"tex", "latex", "sh", "diff"});

bool isDigit(char each) { return each >= '0' && each <= '9'; }
bool isAlphanumeric(char each) { return isDigit(each) || (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z'); }
bool isBlank(char each) { return each == ' ' || each == '\t'; }

std::string withPlainNewlines(std::string_view text) { return replaceAll(replaceAll(text, "\r\n", "\n"), "\r", "\n"); }

/// The web app honours a backslash before only some characters, and not while it looks for the end of a link or of
/// emphasis. The others are written by number.
enum class Escape { none, backslash, number };

/// `next` is a space at the end of a line, and a NUL before other markup.
Escape escapeInLine(char previous, char each, char next) {
  if (contains(std::string_view("\\`*~[]<$"), each)) return Escape::number;
  if (each == '&') return isBlank(next) ? Escape::none : Escape::number;
  if (each == '#') return isAlphanumeric(next) ? Escape::none : Escape::number;
  if (each == '|' || (each == '!' && next == '\0')) return Escape::backslash;
  if (each == '_') return isAlphanumeric(previous) && isAlphanumeric(next) ? Escape::none : Escape::backslash;
  // An address that is linked by itself runs to the next space, and so could swallow the opening mark of some code.
  if (each == ':') return isBlank(next) || (isDigit(previous) && isDigit(next)) ? Escape::none : Escape::number;
  if (each == '.') return isBlank(next) ? Escape::none : Escape::backslash;
  return Escape::none;
}

/// For the first character of a line that is no digit, which could begin a block.
Escape escapeAtStart(char each) {
  if (contains(std::string_view("#+->.)"), each)) return Escape::backslash;
  return each == '=' || isBlank(each) ? Escape::number : Escape::none;
}

/// Builds the lines of one block from spans.
class InlineWriter {
 public:
  explicit InlineWriter(const MentionNames& names) : names_(names) {}

  std::string write(const std::vector<Span>& spans) {
    for (const Span& span : spans) {
      const std::string text = replaceAll(withPlainNewlines(span.text), kNewlineSymbol, "\n");
      if (span.kind == Span::Kind::person) {
        addPerson(span);
      } else if (span.kind == Span::Kind::link) {
        addLink(replaceAll(trim(text).empty() ? span.url : text, "\n", " "), span.url);
      } else {
        addLines(span, text, &span == &spans.back());
      }
    }
    return std::move(out_);
  }

 private:
  void addLines(const Span& span, std::string_view text, bool last) {
    const std::vector<std::string_view> lines = split(text, '\n');
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (at > 0) out_ += '\n';
      if (at > 0) atStart_ = true;
      const char after = last || at + 1 < lines.size() ? ' ' : '\0';
      if (span.kind == Span::Kind::code && !trim(lines[at]).empty()) {
        addCode(lines[at]);
      } else {
        addStyled(span, lines[at], after);
      }
    }
  }

  void addStyled(const Span& span, std::string_view line, char after) {
    const std::string marks = std::string(span.strike ? 2 : 0, '~') + std::string(2 * span.bold + span.italic, '*');
    const std::string_view core = trim(line);
    if (marks.empty() || core.empty()) return addText(line, after);
    const std::size_t start = line.find(core);
    addText(line.substr(0, start), '\0');
    const bool first = atStart_;
    addMarkup(marks);
    atStart_ = first;  // `*-*` would be a rule.
    // The web app begins no emphasis at a quotation mark.
    if (core.starts_with('"')) out_ += "&#34;";
    addText(core.substr(core.starts_with('"') ? 1 : 0), '\0');
    out_.append(marks.rbegin(), marks.rend());
    atStart_ = false;
    addText(line.substr(start + core.size()), after);
  }

  void addText(std::string_view text, char after) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text.substr(at).starts_with(kNoBreakSpace)) {
        out_ += "&#160;";
        at += kNoBreakSpace.size() - 1;
        continue;
      }
      const char each = text[at];
      const char previous = at > 0 ? text[at - 1] : '\0';
      const char next = at + 1 < text.size() ? text[at + 1] : after;
      Escape escape = escapeInLine(previous, each, next);
      if (atStart_ && escape == Escape::none && !(isBlank(each) && isDigit(previous))) escape = escapeAtStart(each);
      atStart_ = atStart_ && isDigit(each);

      if (escape == Escape::backslash) out_ += '\\';
      out_ += escape == Escape::number ? fmt::format("&#{};", static_cast<int>(each)) : std::string(1, each);
      // Within a word, as in a mail address, it is no mention.
      if (each == '@' && !isAlphanumeric(previous)) out_ += kZeroWidthSpace;
    }
  }

  /// Keeps marks apart that would be read as one.
  void addMarkup(std::string_view markup) {
    if (!out_.empty() && contains(std::string_view("`*~"), out_.back())) out_ += kZeroWidthSpace;
    out_ += markup;
    atStart_ = false;
  }

  void addCode(std::string_view code) {
    const std::string marks(longestRun(code, '`') + 1, '`');
    addMarkup(fmt::format("{0}{1}{2}{1}{0}", marks, marks.size() > 1 ? " " : "", code));
  }

  void addLink(std::string_view text, std::string_view url) {
    addMarkup("[");
    addText(text, ' ');
    out_ += "](";
    const bool mayHoldEntity = contains(url, ';');
    for (const char each : url) {
      const auto byte = static_cast<unsigned char>(each);
      if (byte <= ' ' || byte > '~' || contains(std::string_view("\"'()*<>[\\]`|"), each)) {
        out_ += fmt::format("%{:02X}", byte);
      } else {
        out_ += each == '&' && mayHoldEntity ? "&amp;" : std::string(1, each);
      }
    }
    out_ += ')';
  }

  void addPerson(const Span& span) {
    const auto found = names_.find(span.text);
    const std::string_view name = found == names_.end() ? std::string_view() : found->second;
    if (name.empty()) return addText(visibleLine(span.text), '\0');
    // A word that touches the mention would become a part of it.
    if (!out_.empty() && isAlphanumeric(out_.back())) out_ += kZeroWidthSpace;
    addMarkup(span.quiet ? fmt::format("@{}", kZeroWidthSpace) : "@");
    out_ += replaceAll(name, "_", "\\_");
  }

  const MentionNames& names_;
  std::string out_;
  bool atStart_ = true;  // The line has only digits so far.
};

std::string fenced(std::string_view code, std::string_view language) {
  const std::size_t backticks = longestRun(code, '`');
  const std::size_t tildes = longestRun(code, '~');
  const bool useTildes = backticks > 2 && tildes < backticks;
  const std::string fence(std::max<std::size_t>(3, (useTildes ? tildes : backticks) + 1), useTildes ? '~' : '`');
  const bool named = !contains(kUnnamedLanguages, lowercase(language));
  return fmt::format("{0}{1}\n{2}\n{0}", fence, named ? language : "", withPlainNewlines(code));
}

/// `indents` has the column of the text of each item that is still open.
std::string listItem(const Block& item, std::string_view text, std::vector<std::size_t>& indents) {
  indents.resize(std::min({static_cast<std::size_t>(std::max(item.depth, 0)), indents.size(), kMaxListDepth}));
  std::string mark(indents.empty() ? 0 : indents.back(), ' ');
  mark += item.number > 0 ? fmt::format("{}. ", item.number) : "- ";
  indents.push_back(mark.size());
  return mark + replaceAll(text, "\n", "\n" + std::string(mark.size(), ' '));
}

std::string blockText(const Block& block, const MentionNames& names, std::vector<std::size_t>& indents) {
  if (block.kind != Block::Kind::item) indents.clear();
  if (block.kind == Block::Kind::rule) return "---";
  if (block.kind == Block::Kind::code) {
    std::string code;
    for (const Span& span : block.spans) code += span.text;
    return fenced(block.quoted ? replaceAll(code, kNewlineSymbol, "\n") : code, block.language);
  }
  std::string text = InlineWriter(names).write(block.spans);
  if (block.kind == Block::Kind::item) return listItem(block, text, indents);
  if (block.kind == Block::Kind::heading && !text.empty()) return "#### " + replaceAll(text, "\n", " ");
  return text;
}

}  // namespace

std::string toMarkdown(const Message& message, const MentionNames& names) {
  std::string markdown;
  std::vector<std::size_t> indents;
  const Block* previous = nullptr;
  for (const Block& block : message.blocks) {
    const bool quotedAlike = previous != nullptr && previous->quoted == block.quoted;
    if (!quotedAlike) indents.clear();
    const bool continuesList = block.kind == Block::Kind::item && !indents.empty();
    const std::string text = blockText(block, names, indents);
    if (text.empty()) continue;
    if (previous != nullptr) markdown += continuesList ? "\n" : quotedAlike && block.quoted ? "\n> \n" : "\n\n";
    markdown += block.quoted ? "> " + replaceAll(text, "\n", "\n> ") : text;
    previous = &block;
  }
  return markdown.size() <= kMaxPostBytes ? repairUtf8(markdown) : toPlainMarkdown(message, names);
}

std::string toPlainMarkdown(const Message& message, const MentionNames& names) {
  std::vector<Span> mentions;
  for (const std::string& person : notifiedBy(message)) {
    mentions.insert(mentions.end(), {{.kind = Span::Kind::person, .text = person}, {.text = " "}});
  }
  const std::string head = InlineWriter(names).write(mentions);
  return repairUtf8((head.empty() ? "" : head + "\n\n") + fenced(plainText(message), ""));
}

std::string escapeMarkdown(std::string_view text) {
  const MentionNames nobody;
  return InlineWriter(nobody).write({{.text = std::string(text)}});
}

std::string withoutMentions(std::string_view text) {
  return replaceAll(text, "@", fmt::format("@{}", kZeroWidthSpace));
}

}  // namespace turnpike::channels::mattermost
