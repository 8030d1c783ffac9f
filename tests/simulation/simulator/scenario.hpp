#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dice.hpp"

namespace sim {

/// Values as text, by column. A column that is not there is absent.
using Image = std::map<std::string, std::string>;
constexpr const char* null = "NULL";

/// A change to a source table with the columns id, grp, n, note and perhaps extra.
struct Record {
    enum class Delivery { Stream, Snapshot, Load };

    char op = 'c';  ///< As Debezium has it: c, u, d or t.
    std::string table;
    Image before;
    Image after;
    std::size_t transaction = 0;  ///< 0 for a change that stands alone.
    std::size_t lsn = 0;
    std::string order;  ///< What exits are to do with it. It travels as the user's name.
    bool is_unreadable = false;
    bool is_resent = false;
    std::string position;
    std::size_t sequence = 0;
    Delivery delivery = Delivery::Stream;
    bool begins_snapshot = false;
    bool ends_snapshot = false;
};

enum class Policy { Stop, Skip, Hold };

struct ExitPlan {
    bool before = false;
    bool after = false;
    bool emits = false;
    bool counts_rows = false;
    bool executes = false;
    bool adds = false;
    bool reads_totals = false;
    bool looks_up = false;  ///< In the entry's own table.
    bool looks_ahead = false;
    bool puts = false;
    bool runs_map = false;
    bool signs = false;
    bool is_isolated = false;
    bool is_classic = false;
    std::optional<Policy> policy;
};

struct Entry {
    enum class Kind { Standard, Keyless, Shared, Adaptive, Audit, Summarize, ConsolidateOne, ConsolidateMany };
    /// By an exit that stands first at the before points, or last at the after points.
    enum class Publishes { Nothing, Before, After };
    enum class Conflict { None, SourceWins, TargetWins, Largest };

    std::string source;
    std::string target;
    std::size_t into = 0;
    Kind kind = Kind::Standard;
    Conflict conflict = Conflict::None;
    std::string mode;
    bool refuses_null = false;  ///< The target's table is there already, with `note` NOT NULL.
    bool fills_absent = false;
    bool suppresses_deletes = false;
    bool retries = false;
    Policy policy = Policy::Stop;
    std::optional<ExitPlan> exit;
    Publishes publishes = Publishes::Nothing;

    [[nodiscard]] bool consolidates() const { return kind >= Kind::ConsolidateOne; }
    /// Whether it adds the column `extra` when the source gains it; the others ignore it.
    [[nodiscard]] bool adds_columns() const {
        return kind == Kind::Shared || (kind == Kind::Standard && conflict == Conflict::None);
    }
    /// The target's name for a source column.
    [[nodiscard]] std::string column(const std::string& name) const {
        return consolidates() && name != "id" ? source + "_" + name : name;
    }
};

struct TargetPlan {
    std::string scope;
    bool commits_on_failure = false;
    bool is_server = false;
};

/// A refresh from CSV files, which the operator runs between two runs.
struct Load {
    std::size_t after_delivery = 0;
    std::vector<std::size_t> entries;  ///< Of one target, in the order in which they are filled.
};

/// All that a seed decides beforehand.
struct Scenario {
    /// A queue is a file that is acknowledged with each burst, and lets go of what has been.
    enum class Source { File, Queue, Spool };

    explicit Scenario(Dice dice);

    [[nodiscard]] bool ends_transaction(std::size_t index) const;
    [[nodiscard]] std::string file_of(std::size_t delivery) const;
    [[nodiscard]] std::size_t stream_length() const { return deliveries.back(); }

    Source source = Source::File;
    bool deletes_files = false;
    bool drops_resent = false;
    bool has_full_images = true;
    bool is_on_sqlite = false;
    bool whole_transactions = false;
    bool is_sealed = false;
    bool exits_see_transactions = false;  ///< Those that publish. It stands in for `error_unit: transaction`.
    bool exits_tally = false;             ///< The same exits have `before_commit`.
    bool exits_hear_of_set_aside = false;
    bool maps_publish = false;
    bool falls_idle = false;  ///< The source is followed, as by a daemon, and runs dry now and then.
    std::string fetch_unit;
    std::vector<TargetPlan> targets;
    /// Exits run the first map, which hands each row on to the second, if there is one.
    std::vector<TargetPlan> nested;
    std::vector<Entry> entries;
    /// The stream, and after it the clear and the rows of each table for the load.
    std::vector<Record> records;
    std::optional<Load> load;
    /// How many records have arrived after each delivery.
    std::vector<std::size_t> deliveries;
    bool is_mended = false;  ///< Exits no longer fail.
};

std::string configuration(const Scenario& scenario);
std::string line_of(const Record& record);
/// The rows that a table is loaded from.
std::string csv_of(const Scenario& scenario, const std::string& table);

}  // namespace sim
