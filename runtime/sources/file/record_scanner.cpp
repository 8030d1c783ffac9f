#include "sources/file/record_scanner.hpp"

#include "support/text.hpp"

namespace rh {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Whether a first line announces that its record goes on below.
bool opens_block(std::string_view line) {
    line = trim(line);
    return line == "{" || (line.starts_with('{') && line.ends_with('['));
}

std::optional<std::size_t> length_of_broken(std::string_view text) {
    std::size_t end = text.find('\n');
    if (end != nowhere && !opens_block(text.substr(0, end))) return end;
    for (; end != nowhere && end + 1 < text.size(); end = text.find('\n', end + 1)) {
        if (text[end + 1] == '{') return end;
        if (text[end + 1] == '}') return end + 2;
    }
    return std::nullopt;
}

}  // namespace

void RecordScanner::take_token(char c, bool starts_line) {
    if (c == '{' && starts_line && !(open_.back() == '[' && (last_token_ == '[' || last_token_ == ','))) {
        state_ = State::Broken;
    } else if (c == '{' || c == '[') {
        open_ += c;
    } else if (c == '}' || c == ']') {
        open_.pop_back();
        if (open_.empty()) state_ = State::Closed;
    }
    is_in_string_ = c == '"';
    last_token_ = c;
}

void RecordScanner::walk(std::string_view text) {
    for (; next_ < text.size() && state_ == State::Open; ++next_) {
        const char c = text[next_];
        if (!is_in_string_) {
            if (static_cast<unsigned char>(c) > ' ') take_token(c, next_ > 0 && text[next_ - 1] == '\n');
        } else if (c == '\n') {
            state_ = State::Broken;
        } else {
            is_in_string_ = is_escaped_ || c != '"';
            is_escaped_ = !is_escaped_ && c == '\\';
        }
    }
}

std::optional<std::size_t> RecordScanner::scan(std::string_view text, bool is_all) {
    if (!text.starts_with('{')) {
        if (text.starts_with("null{") || (is_all && trim(text) == "null")) return 4;
        return length_of_broken(text);
    }
    walk(text);
    if (state_ == State::Closed) {
        const std::size_t after = text.find_first_not_of(" \t\r", next_);
        if (after == nowhere) return is_all ? std::optional(next_) : std::nullopt;
        if (std::string_view("\n{/n\xEF").find(text[after]) != nowhere) return next_;
        const std::size_t end = text.find('\n', after);
        return end == nowhere ? std::nullopt : std::optional(end);
    }
    if (state_ == State::Broken) return length_of_broken(text);
    // One ended line that announces no more is broken, not unfinished.
    const std::size_t end = is_all ? text.find('\n') : nowhere;
    if (end != nowhere && !opens_block(text.substr(0, end)) && trim(text.substr(end)).empty()) return end;
    return std::nullopt;
}

}  // namespace rh
