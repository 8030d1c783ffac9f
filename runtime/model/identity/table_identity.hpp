#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/table.hpp"

/// What a source table is, apart from its name. It is stored with the table's bookmark, and compared with the source's
/// catalog to find what the stream does not tell. A `version` is the transaction that last wrote a row of the catalog.
namespace rh {

struct EnumLabel {
    std::uint32_t id = 0;
    std::string name;

    bool operator==(const EnumLabel&) const = default;
};

struct ColumnIdentity {
    enum class State : std::uint8_t {
        Settled,  ///< Every change that is still to come has it.
        Added,    ///< Those from before it was added do not.
        Waiting,  ///< The same, and the target may not have it yet.
        Dropped,  ///< Only earlier changes have it. It has no name if it came and went unseen.
        Gone,     ///< No change has it, but the target still does.
    };

    int number = 0;
    std::string name;
    std::vector<std::string> former_names;
    State state = State::Settled;
    std::string type;          ///< As `parse_standard_type` reads it.
    std::string type_id;       ///< The same while the type is, whatever it is called.
    std::string type_version;  ///< Of a composite type's attributes.
    std::vector<EnumLabel> labels;
    std::uint32_t version = 0;
    bool is_required = false;
    bool has_fill = false;
    bool was_retyped = false;        ///< Since the table was last loaded, or migrated by the operator.
    bool was_made_required = false;  ///< The target follows once no earlier change is to come.
    /// Its value in the rows that are older than it, as the source prints it. It is never stored.
    std::optional<std::string> fill;

    bool operator==(const ColumnIdentity&) const = default;

    [[nodiscard]] bool is_live() const { return state <= State::Waiting; }
    [[nodiscard]] Column column() const;
};

/// The table itself, or one of its partitions.
struct MemberIdentity {
    std::uint32_t id = 0;
    std::string schema;
    std::string name;
    std::vector<std::string> bounds;  ///< As in `Partition`.
    std::string divided_by;           ///< Empty where it holds rows itself.
    std::vector<int> key;             ///< The table's columns, by number.
    std::uint32_t file = 0;
    std::uint32_t version = 0;
    std::uint32_t attached_by = 0;
    std::string listing;             ///< What puts it in the publication, with its row filter.
    bool is_reordered = false;       ///< Its columns are not in the table's order.
    std::uint32_t rewritten_by = 0;  ///< The transaction that gave it a new file, until the stream shows a truncate.
    bool has_left = false;           ///< `version` is then the one after it was detached, or 0 where it is dropped.
    std::uint64_t since = 0;         ///< Where in the log it was first seen.

    bool operator==(const MemberIdentity&) const = default;

    [[nodiscard]] bool holds_rows() const { return divided_by.empty(); }
};

/// How likely it is that the target lacks something that the stream will never send.
enum class Doubt : std::uint8_t {
    None,
    Watch,   ///< A comparison found no difference, but could not judge the rows that were in flight.
    Weak,    ///< It is compared where that is possible, and else believed.
    Strong,  ///< It is compared, and stops where that is not possible.
    Sure,
    Gone,  ///< The source no longer sends the table.
};

struct TableIdentity {
    std::string part;    ///< Of its bookmark.
    std::string into;    ///< The name of its target, and
    std::string target;  ///< its table there.

    std::uint32_t id = 0;
    std::string schema;
    std::string name;
    /// The name by which the configuration took it before it was renamed; else empty.
    std::string known_schema;
    std::string known_name;
    std::vector<std::string> former_names;  ///< Qualified, the oldest first.
    bool is_named_to_protect = false;       ///< A rule that hides values took it by its name.

    std::vector<ColumnIdentity> columns;  ///< The published ones, by number.
    int highest_number = 0;
    std::vector<std::string> key;
    bool replaces_key = false;  ///< The target has the former one until the next reload.
    std::vector<MemberIdentity> members;
    std::string publishing;  ///< The version of the publication.
    std::string left_out;    ///< The operations that it does not send, in words.

    Doubt doubt = Doubt::None;
    std::string reason;  ///< What has happened to it, to follow its name in a sentence.
    /// Once the stream has passed this position, no change from before the last migration is to come. 0 for none.
    std::uint64_t due = 0;
    /// Changes before this position are taken by their names, since nothing is known of their time.
    std::uint64_t known_from = 0;
    /// The operator has accepted that the target does not follow what happened before this position.
    std::uint64_t accepted_to = 0;
    bool has_archive = false;  ///< The target has rows of partitions that have left.
    bool must_reload = false;

    bool operator==(const TableIdentity&) const = default;

    [[nodiscard]] std::string qualified_name() const { return schema + "." + name; }
    /// With its live columns.
    [[nodiscard]] Table table() const;
    /// The same, without those that are waiting.
    [[nodiscard]] Table admitted_table() const;
    [[nodiscard]] const MemberIdentity* member(std::uint32_t its_id) const;

    /// Raises the doubt, to be judged once the stream has passed `position`.
    void suspect(Doubt how_much, std::string why, std::uint64_t position);
    /// `doubt`, or Weak where only a new file is unexplained.
    [[nodiscard]] Doubt doubt_now() const;
    [[nodiscard]] bool is_settled() const;
    /// Forgets the doubt, and all that only earlier changes needed.
    void settle();
    /// The same, for a table that is being filled anew.
    void begin_afresh();
};

}  // namespace rh
