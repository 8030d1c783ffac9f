#include "formats/resends/log_position.hpp"

#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "model/types/time.hpp"

namespace rh {
namespace {

using PositionKind = LogPosition::Kind;

/// The number that `text` starts with; else 0.
std::uint64_t leading_number(std::string_view text, int base = 10) {
    std::uint64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number, base);
    return number;
}

std::uint64_t hash_of_name(std::string_view name, std::uint64_t seed = 0) {
    return XXH3_64bits_withSeed(name.data(), name.size(), seed);
}

/// `00000031:00000a10:0003`, or Db2's longer form, as a high and a low half. Zeros for anything else, such as `NULL`.
std::array<std::uint64_t, 2> hexadecimal_lsn(std::string_view text) {
    std::array<std::uint64_t, 2> halves{};
    for (const char& letter : text) {
        if (letter == ':') continue;
        unsigned digit = 0;
        if (std::from_chars(&letter, &letter + 1, digit, 16).ec != std::errc()) return {};
        halves = {halves[0] << 4 | halves[1] >> 60, halves[1] << 4 | digit};
    }
    return halves;
}

/// A GTID is `uuid:number` on MySQL, and `domain-server-number` on MariaDB, whose servers share a domain's numbers.
LogPosition binlog_position(std::string_view file, std::uint64_t offset, std::string_view server,
                            std::string_view gtid) {
    LogPosition position{.kind = PositionKind::Binlog,
                         .place = {leading_number(file.substr(file.rfind('.') + 1)), offset},
                         .log = hash_of_name(file, leading_number(server))};
    if (const std::size_t last = gtid.find_last_of(":-"); last != std::string_view::npos) {
        position.transaction = leading_number(gtid.substr(last + 1));
        position.origin = hash_of_name(gtid.substr(0, gtid[last] == ':' ? last : gtid.find('-')));
    }
    return position;
}

}  // namespace

LogPosition DebeziumPositions::read(const Json& payload, const Json& source) {
    source_ = &source;
    distances_ = &source_members_.find_in(source);
    LogPosition position = of_any_connector();
    position.sent_at = MemberFinder<1>::member_at(payload, payload_members_.find_in(payload)[0]).number();
    return position;
}

/// Other connectors use some of the same names for other things. Early releases did not name the connector.
LogPosition DebeziumPositions::of_any_connector() const {
    const std::string_view connector = text(Member::Connector);
    const auto is = [&](std::string_view name, Member sign) {
        return (connector == name || connector.empty()) && !text(sign).empty();
    };
    if (is("postgresql", Member::Lsn)) return of_postgres();
    if (is("mysql", Member::File) || is("mariadb", Member::File)) return of_binlog();
    if (is("sqlserver", Member::CommitLsn) || is("db2", Member::CommitLsn)) return of_change_table();
    if (is("oracle", Member::Scn)) return of_oracle();
    return text(Member::Receiver).empty() ? LogPosition() : of_journal();
}

/// `sequence` starts with the last commit that the connector has seen, which after a restart can be none or an old one.
LogPosition DebeziumPositions::of_postgres() const {
    const std::string_view digits = text(Member::Lsn);
    std::uint64_t lsn = 0;
    if (std::from_chars(digits.begin(), digits.end(), lsn).ptr != digits.end() || lsn == 0) return {};
    const std::string_view sequence = text(Member::Sequence);
    const std::uint64_t id = leading_number(text(Member::Transaction));
    return {.kind = PositionKind::Lsn,
            .place = {sequence.starts_with("[\"") ? leading_number(sequence.substr(2)) : 0, lsn},
            .transaction = id != 0 ? id : lsn};
}

/// All events of a compressed transaction have one `pos`, and `row` starts again in each.
LogPosition DebeziumPositions::of_binlog() const {
    LogPosition position = binlog_position(text(Member::File), leading_number(text(Member::Pos)), text(Member::Server),
                                           text(Member::Gtid));
    position.row = leading_number(text(Member::Row));
    return position.place[1] == 0 ? LogPosition() : position;
}

/// SQL Server can give a transaction's changes in another order than that of `change_lsn`. Db2's connector gives the
/// moment of its own query as the source's time.
LogPosition DebeziumPositions::of_change_table() const {
    const auto commit = hexadecimal_lsn(text(Member::CommitLsn));
    const auto change = hexadecimal_lsn(text(Member::ChangeLsn));
    if (commit[0] == 0 && commit[1] == 0) return {};
    return {.kind = PositionKind::Commit,
            .is_unique = change[0] != 0 || change[1] != 0,
            .has_source_time = text(Member::Connector) != "db2",
            .place = {commit[0], commit[1], change[0], change[1]},
            .thread = hash_of_name(text(Member::Database))};
}

/// Transactions can share a commit SCN, and each redo thread has its own order. An SCN alone does not follow commits.
LogPosition DebeziumPositions::of_oracle() const {
    const std::uint64_t commit = leading_number(text(Member::CommitScn));
    if (commit == 0) return {};
    const std::string_view index = text(Member::TransactionSequence);
    return {.kind = PositionKind::Commit,
            .is_unique = !index.empty(),
            .place = {0, commit, leading_number(text(Member::Scn)), leading_number(index)},
            .row = hash_of_name(text(Member::Segment), leading_number(text(Member::Statement))),
            .transaction = hash_of_name(text(Member::Transaction)),
            .thread = leading_number(text(Member::Thread))};
}

/// A new receiver can start its sequence numbers again.
LogPosition DebeziumPositions::of_journal() const {
    const std::uint64_t sequence = leading_number(text(Member::Sequence));
    if (sequence == 0) return {};
    return {.kind = PositionKind::Journal, .place = {0, sequence}, .log = hash_of_name(text(Member::Receiver))};
}

/// `position` is `file:offset`. The row that commits can lack its `xoffset`, and comes after all the others.
LogPosition maxwell_position(const Json& root) {
    const std::string_view text = root["position"].scalar();
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos) return {};
    LogPosition position = binlog_position(text.substr(0, colon), leading_number(text.substr(colon + 1)),
                                           root["server_id"].scalar(), root["gtid"].scalar());
    const Json& row = root["xoffset"];
    const bool is_last = !row.exists() && root["commit"].is_true();
    position.is_unique = row.exists() || is_last;
    position.place[2] = is_last ? std::numeric_limits<std::uint64_t>::max() : row.number<std::uint64_t>();
    return position;
}

/// `pos` has more digits than one number holds.
LogPosition goldengate_position(const Json& root) {
    constexpr std::size_t low_digits = 18;
    const std::string_view digits = root["pos"].scalar();
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    if (!std::ranges::all_of(digits, is_digit)) return {};
    const std::size_t split = digits.size() - std::min(digits.size(), low_digits);
    const LogPosition::Place place{leading_number(digits.substr(0, split)), leading_number(digits.substr(split))};
    if (place == LogPosition::Place{}) return {};
    return {.kind = PositionKind::Ordered, .is_unique = true, .place = place};
}

LogPosition wal2json_position(std::uint64_t commit_lsn, std::uint64_t index) {
    if (commit_lsn == 0) return {};
    return {.kind = PositionKind::Ordered, .is_unique = true, .place = {commit_lsn, 0, index}};
}

LogPosition wal2json_position(const Json& lsn, std::string_view xid) {
    const std::uint64_t own = lsn_of(lsn);
    if (own == 0) return {};
    return {.kind = PositionKind::Marked, .place = {0, own}, .transaction = leading_number(xid)};
}

std::uint64_t lsn_of(const Json& lsn) {
    const std::string_view text = lsn.scalar();
    const std::size_t slash = text.find('/');
    if (slash == std::string_view::npos) return 0;
    return leading_number(text, 16) << 32 | leading_number(text.substr(slash + 1), 16);
}

}  // namespace rh
