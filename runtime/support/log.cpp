#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <map>
#include <mutex>

#include "support/json_writer.hpp"
#include "support/log_setup.hpp"
#include "support/text.hpp"

namespace rh::log {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t lines_of_a_kind = 10;
constexpr std::size_t most_kinds = 1'000;
constexpr std::size_t bytes_of_a_kind = 400;

std::atomic<bool> writes_json = false;
std::atomic<bool> holds_down = false;
thread_local std::string subject;
thread_local int mutes = 0;

spdlog::logger& logger() {
    static spdlog::logger shared = [] {
        spdlog::logger made("rowhook", std::make_shared<spdlog::sinks::stderr_sink_mt>());
        made.set_pattern("%n: %l: %v");
        return made;
    }();
    return shared;
}

struct Line {
    Level level = Level::Info;
    std::string subject;
    std::string text;
};

/// With `repeats`, the line is the last of so many that were left out.
void emit(const Line& line, std::uint64_t repeats = 0) {
    constexpr spdlog::level::level_enum levels[] = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    std::string text;
    if (writes_json) {
        if (!line.subject.empty()) text += fmt::format("\"subscription\":{},", json_string(line.subject));
        if (repeats > 0) text += fmt::format("\"repeats\":{},", repeats);
        text += "\"message\":" + json_string(line.text);
    } else {
        if (repeats > 0) text = fmt::format("{} more of this kind, of which the last: ", repeats);
        text += printable(line.text);
    }
    logger().log(levels[static_cast<std::size_t>(line.level)], text);
}

/// Positions and counts are what makes one repeat differ from the next, and an LSN is hexadecimal.
std::string kind_of(const Line& line) {
    std::string kind = fmt::format("{} {} ", static_cast<int>(line.level), line.subject);
    for (std::string_view rest = std::string_view(line.text).substr(0, bytes_of_a_kind); !rest.empty();) {
        const std::size_t size = std::min(rest.find_first_of(" :,;="), rest.size() - 1) + 1;
        const std::string_view word = rest.substr(0, size);
        const bool is_message_id = word.ends_with(':') && word.front() >= 'A' && word.front() <= 'Z' &&
                                   word.find_first_of("/.") == std::string_view::npos;
        kind += is_message_id || word.find_first_of("0123456789") == std::string_view::npos ? word : "#";
        rest.remove_prefix(size);
    }
    return kind;
}

class Repeats {
public:
    bool lets_through(const Line& line) {
        std::string name = kind_of(line);
        const std::lock_guard lock(mutex_);
        if (kinds_.size() >= most_kinds && !kinds_.contains(name)) return true;
        Kind& kind = kinds_[std::move(name)];
        if (++kind.lines <= lines_of_a_kind) return true;
        kind.last = line;
        return false;
    }

    void tell(std::chrono::seconds age) {
        const std::lock_guard lock(mutex_);
        std::erase_if(kinds_, [&](const auto& named) {
            const Kind& kind = named.second;
            if (Clock::now() - kind.began < age) return false;
            if (kind.lines > lines_of_a_kind) emit(kind.last, kind.lines - lines_of_a_kind);
            return true;
        });
    }

private:
    struct Kind {
        Clock::time_point began = Clock::now();
        std::uint64_t lines = 0;
        Line last;
    };

    std::mutex mutex_;
    std::map<std::string, Kind> kinds_;
};

Repeats repeats;

void write(Level level, std::string_view text) {
    if (mutes > 0 && level != Level::Error) return;
    const Line line{level, subject, std::string(text)};
    if (!holds_down || repeats.lets_through(line)) emit(line);
}

}  // namespace

Muted::Muted() {
    ++mutes;
}
Muted::~Muted() {
    --mutes;
}

void info(std::string_view text) {
    write(Level::Info, text);
}
void warning(std::string_view text) {
    write(Level::Warning, text);
}
void error(std::string_view text) {
    write(Level::Error, text);
}

void use_json() {
    logger().set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})", spdlog::pattern_time_type::utc);
    writes_json = true;
}

void set_subject(std::string subscription) {
    subject = std::move(subscription);
}

void hold_down_repeats() {
    holds_down = true;
}

void tell_of_repeats(std::chrono::seconds age) {
    repeats.tell(age);
}

void milestone(std::string_view text, Level level) {
    emit({level, subject, std::string(text)});
}

}  // namespace rh::log
