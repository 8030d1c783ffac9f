#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "formats/json/json.hpp"
#include "formats/json/member_finder.hpp"

namespace rh {

/// Where a change lies in its source's log, as far as its record tells.
struct LogPosition {
    /// What `place` holds, and so how two of them compare.
    enum class Kind : std::uint8_t {
        None,
        Ordered,  ///< It rises in the order of commits.
        Lsn,      ///< An earlier commit's LSN or 0, and the change's own, which rises only within its transaction.
        Marked,   ///< 0 and the change's LSN. With its begin mark's LSN it is Ordered, and without one an Lsn.
        Binlog,   ///< A file's number and an offset. Another server has other files.
        Commit,   ///< Two numbers that rise in the order of commits, and two that tell a transaction's changes apart.
        Journal,  ///< 0 and an entry's sequence number, which can be that of the entry before.
    };
    using Place = std::array<std::uint64_t, 4>;

    Kind kind = Kind::None;
    bool is_unique = false;  ///< No other change with the same content has this place and row.
    bool has_source_time = true;
    Place place{};
    std::uint64_t row = 0;          ///< It tells changes at one place apart, but need not rise.
    std::uint64_t transaction = 0;  ///< An id, or a GTID's number.
    std::uint64_t origin = 0;       ///< A hash of the rest of a GTID.
    std::uint64_t log = 0;          ///< A hash of the file's or the receiver's name, and of the server.
    std::uint64_t thread = 0;       ///< Places compare only within one database or redo thread.
    std::int64_t sent_at = 0;       ///< When the capture tool made the record, in milliseconds; 0 where it is untold.
};

/// Reads the positions of Debezium's relational connectors.
class DebeziumPositions {
public:
    LogPosition read(const Json& payload, const Json& source);

private:
    // clang-format off
    enum class Member { Connector, Database, Transaction, Sequence, Lsn, File, Pos, Row, Server, Gtid, CommitLsn,
                        ChangeLsn, CommitScn, Scn, Thread, TransactionSequence, Segment, Statement, Receiver };
    // clang-format on
    static constexpr auto names = std::to_array<std::string_view>(
        {"connector", "db", "txId", "sequence", "lsn", "file", "pos", "row", "server_id", "gtid", "commit_lsn",
         "change_lsn", "commit_scn", "scn", "redo_thread", "txSeq", "rs_id", "ssn", "receiver"});
    using Finder = MemberFinder<names.size()>;

    [[nodiscard]] std::string_view text(Member member) const {
        return Finder::member_at(*source_, (*distances_)[static_cast<std::size_t>(member)]).scalar();
    }
    [[nodiscard]] LogPosition of_any_connector() const;
    [[nodiscard]] LogPosition of_postgres() const;
    [[nodiscard]] LogPosition of_binlog() const;
    [[nodiscard]] LogPosition of_change_table() const;
    [[nodiscard]] LogPosition of_oracle() const;
    [[nodiscard]] LogPosition of_journal() const;

    Finder source_members_{names};
    MemberFinder<1> payload_members_{{"ts_ms"}};
    const Json* source_ = nullptr;
    const Finder::Distances* distances_ = nullptr;
};

LogPosition maxwell_position(const Json& root);
LogPosition goldengate_position(const Json& root);
/// For the change `index` of a record of version 1.
LogPosition wal2json_position(std::uint64_t commit_lsn, std::uint64_t index);
/// For a record of version 2.
LogPosition wal2json_position(const Json& lsn, std::string_view xid);

/// 0 for anything but `16/B374D848`.
std::uint64_t lsn_of(const Json& lsn);

}  // namespace rh
