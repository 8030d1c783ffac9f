#include "formats/resend_filter.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <iterator>

#include "support/json_writer.hpp"

namespace rh {
namespace {

/// PostgreSQL logs at most a page of rows under one position.
constexpr std::size_t most_contents = 1024;
constexpr std::size_t most_recent = 64;

/// The transaction's id where the position is a bare LSN, which does not follow the order of commits; else 0.
std::uint64_t unordered_transaction(const Event& event) {
    const Dialect dialect = event.change.dialect;
    if (event.log_position[0] != 0 || (dialect != Dialect::Postgres && dialect != Dialect::Debezium)) return 0;
    std::uint64_t id = 0;
    std::from_chars(event.commit_id.data(), event.commit_id.data() + event.commit_id.size(), id);
    return id;
}

/// The record's own hash will not do: a resent record has another processing time.
std::uint64_t content_of(const RawChange& change) {
    std::uint64_t hash =
        XXH3_64bits_withSeed(change.table.data(), change.table.size(), static_cast<std::uint64_t>(change.operation));
    for (const RawImage& image : {change.before, change.after}) {
        if (!image) continue;
        for (const RawField& field : *image) {
            const std::string_view text = field.value.is_string() ? field.value.as_string() : "";
            hash = XXH3_64bits_withSeed(text.data(), text.size(), hash + static_cast<std::uint64_t>(field.cell));
        }
    }
    return hash;
}

LogPosition position_of(const Json& list) {
    return {list.at(0).number<std::uint64_t>(), list.at(1).number<std::uint64_t>(), list.at(2).number<std::uint64_t>()};
}

}  // namespace

ResendFilter::Log& ResendFilter::log_of(const Event& event) {
    // Maxwell's system is the server that first wrote the row, and all of them share the log that it reads.
    const std::string_view system = event.change.dialect == Dialect::Maxwell ? "" : event.system;
    for (Log& log : logs_) {
        if (log.system == system) return log;
    }
    return logs_.emplace_back(Log{std::string(system)});
}

bool ResendFilter::Log::is_unseen(Transaction transaction) const {
    if (forgotten_until && transaction.time <= *forgotten_until) return false;
    return std::none_of(recent.begin(), recent.end(), [&](Transaction seen) { return seen.id == transaction.id; });
}

void ResendFilter::Log::note(Transaction transaction) {
    if (!recent.empty() && recent.back().id == transaction.id) return;
    recent.push_back(transaction);
    if (recent.size() <= most_recent) return;
    forgotten_until = std::max(forgotten_until.value_or(0), recent.front().time);
    recent.erase(recent.begin());
}

bool ResendFilter::is_resent(const Event& event, bool has_key) {
    Log& log = log_of(event);
    const LogPosition& position = event.log_position;
    bool is_new = position > log.highest;
    const Transaction transaction{log.highest[0] == 0 ? unordered_transaction(event) : 0, event.timestamp};
    if (position < log.highest && transaction.id != 0 && !log.recent.empty()) {
        // A transaction that began early and commits late has low positions, but an id that was not seen yet.
        const bool goes_on = transaction.id == log.recent.back().id &&
                             (position > log.last || (position == log.last && !log.is_resending));
        is_new = event.timestamp > log.latest || goes_on || log.is_unseen(transaction);
    } else if (position < log.highest) {
        // A log that was started anew has low positions, but times that were not seen yet.
        const bool goes_on = log.last < log.highest && event.timestamp == log.latest && position >= log.last;
        is_new = event.timestamp > log.latest || (goes_on && !log.is_resending);
    } else {
        if (is_new) log.contents.clear();
        const std::uint64_t content = content_of(event.change);
        const bool is_seen = std::find(log.contents.begin(), log.contents.end(), content) != log.contents.end();
        const bool may_be_twin = !has_key && !log.is_resending && !event.commit_id.empty() && log.last == position;
        is_new = !is_seen || may_be_twin;
        if (!is_seen && log.contents.size() < most_contents) log.contents.push_back(content);
        log.highest = position;
    }
    log.is_resending = !is_new;
    if (!is_new) return true;
    if (transaction.id != 0) log.note(transaction);
    log.last = position;
    log.latest = std::max(log.latest, event.timestamp);
    return false;
}

std::vector<JsonObject> ResendFilter::save() const {
    std::vector<JsonObject> saved;
    for (const Log& log : logs_) {
        std::vector<std::string> recent;
        for (const Transaction& seen : log.recent) recent.push_back(fmt::format("[{},{}]", seen.id, seen.time));
        JsonObject& item = saved.emplace_back().add("system", log.system).add("highest", log.highest);
        item.add("last", log.last).add("latest", log.latest).add("resending", log.is_resending);
        item.add("contents", log.contents).add_json("recent", json_array(recent));
        if (log.forgotten_until) item.add("forgotten_until", *log.forgotten_until);
    }
    return saved;
}

void ResendFilter::load(const Json& saved) {
    logs_.clear();
    for (const Json& item : saved) {
        Log& log = logs_.emplace_back(Log{std::string(item["system"].text), position_of(item["highest"]),
                                          item["latest"].number(), position_of(item["last"])});
        for (const Json& content : item["contents"]) log.contents.push_back(content.number<std::uint64_t>());
        log.is_resending = item["resending"].is_true();
        for (const Json& seen : item["recent"]) {
            log.recent.push_back({seen.at(0).number<std::uint64_t>(), seen.at(1).number()});
        }
        if (const Json& time = item["forgotten_until"]; time.exists()) log.forgotten_until = time.number();
    }
}

}  // namespace rh
