#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ports/target.hpp"

namespace rh::state {

enum class Treatment { Undecided, Clear, Masked, Excluded };

/// What is known of a column being in the source.
enum class Presence {
    Assumed,    ///< Only the target or the configuration has told of it.
    Announced,  ///< The source has it, but changes that are yet to be applied can be older.
    Seen,
    Gone,
};

/// All that decides what a mask makes of a value.
struct Fingerprint {
    std::string method;     ///< With its options.
    std::string key_check;  ///< A salt and a slow hash of the key; empty for a method that has none.
    std::string form;       ///< What the column's type does to the result; empty where that is nothing, or not known.

    bool operator==(const Fingerprint&) const = default;
};

struct ColumnRecord {
    std::string name;  ///< As in the target; for a column that is not written, as in the source.
    Treatment treatment = Treatment::Undecided;
    Presence presence = Presence::Assumed;
    Fingerprint mask;

    bool operator==(const ColumnRecord&) const = default;
};

/// The rules under which one entry has written one source table into one target table.
struct TableRecord {
    enum class Stage {
        Unmet,        ///< The target had the table, and no change has come for it.
        Unprotected,  ///< All is copied in clear, so its columns need no rows.
        Learning,     ///< No change has shown all of its columns yet.
        Known,        ///< Any further column is new.
    };

    /// As `Namespaces::identity` has it. Empty in the record of the subscription itself, which is Learning until its
    /// first streamed change.
    std::string target;
    std::string source;       ///< Empty where only the target has told of the table.
    std::uint64_t entry = 0;  ///< Tells apart entries that have the same source and target.
    Stage stage = Stage::Unmet;
    std::vector<ColumnRecord> columns;  ///< In the order of their names.

    bool operator==(const TableRecord&) const = default;
};

struct RecordEdit {
    std::optional<TableRecord> before;
    TableRecord after;
};

/// One subscription's rows of `rowhook_columns`: one for each table, and one for each column of a protected table.
/// Where the table is missing it reads as empty. Edits are made in the target's open transaction.
class ColumnTable {
public:
    static void create(Target& target);

    ColumnTable(Target& target, std::string subscription);

    std::vector<TableRecord> load_all();
    std::vector<TableRecord> load(const std::string& target_table);
    /// Those of all other subscriptions, by their names.
    std::map<std::string, std::vector<TableRecord>> load_of_others(const std::string& target_table);
    void save(std::span<const RecordEdit> edits);
    void forget(const std::string& target_table);

    /// The source tables that globs were taking at a reset, which forgets their identities. Nothing if there was none.
    /// They are kept as the columns of the subscription's own record.
    std::optional<std::vector<std::string>> tables_before_reset();
    void note_reset(std::vector<std::string> tables);

    /// After a migration. Either name of the table can have stayed the same. `source` is `schema.name`.
    void move_table(const std::string& from, const std::string& to, const std::string& source = {});
    /// `from` and `to` are names in the target, or in the source for an excluded column. With no `to` it is forgotten,
    /// so that a later column of its name is new.
    void rename_column(const std::string& target_table, const std::string& from, const std::optional<std::string>& to);

private:
    std::map<std::string, std::vector<TableRecord>> load_where(Value owner, Value target_table);

    Target& target_;
    std::unique_ptr<TargetTable> table_;
    std::string subscription_;
};

}  // namespace rh::state
