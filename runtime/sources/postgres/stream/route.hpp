#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sources/postgres/row_maker.hpp"
#include "sources/postgres/table_sync.hpp"

namespace rh::postgres {

/// A table as one Relation message has described it.
struct SentRelation {
    SentTable table;  ///< Its key is the replica identity, unless that is full.
    std::vector<bool> is_identity;
};

/// Takes the changes of one relation to one rule, under the names that the columns have today. A column that was added
/// later gets the value that the source gave its old rows.
class Route {
public:
    enum class Verdict {
        Apply,
        Diverged,  ///< The changes cannot be told what they mean today.
        Waits,     ///< They have a column that the target may not have yet.
        Omit,
        Stop,
    };

    /// With `goes_by_name`, or with no identity, the columns are taken to be what they are called.
    Route(Catalog& catalog, TableSync& sync, const SentRelation& relation, bool goes_by_name);
    /// For changes that are not to be applied.
    Route(TableSync& sync, Verdict verdict, std::string why) : sync_(sync), verdict_(verdict), why_(std::move(why)) {}

    [[nodiscard]] TableSync& sync() const { return sync_; }
    [[nodiscard]] Verdict verdict() const { return verdict_; }
    /// What keeps them from being applied, to follow the table's name.
    [[nodiscard]] const std::string& why() const { return why_; }
    RowMaker& maker() { return *maker_; }
    /// The partition's name; empty for the table itself.
    [[nodiscard]] const std::string& member() const { return member_; }

    /// The change with the maker's columns. It lasts until the next call.
    const pgoutput::RowChange& translate(const pgoutput::RowChange& change) {
        return is_as_sent_ ? change : reorder(change);
    }
    /// Whether the enums of a translated change have only labels that the identity has.
    [[nodiscard]] bool knows_labels(const pgoutput::RowChange& change) const;

private:
    /// Where one of the maker's columns comes from.
    struct Pick {
        std::optional<std::size_t> sent;
        std::optional<std::string> fill;
    };
    struct Labels {
        std::size_t column = 0;
        std::set<std::string, std::less<>> names;
    };

    /// The identity's column for each one that is sent; null for one that it does not have.
    std::vector<const ColumnIdentity*> identify(const SentTable& sent, bool goes_by_name);
    void take_key(SentTable& table, const SentRelation& relation, const std::vector<const ColumnIdentity*>& columns,
                  bool must_agree);
    const pgoutput::RowChange& reorder(const pgoutput::RowChange& change);

    TableSync& sync_;
    Verdict verdict_ = Verdict::Apply;
    std::string why_;
    std::string member_;
    std::optional<RowMaker> maker_;
    std::size_t width_ = 0;
    std::vector<Pick> picks_;
    bool is_as_sent_ = true;
    std::vector<Labels> enums_;
    pgoutput::RowChange translated_;
    std::vector<pgoutput::Datum> before_;
    std::vector<pgoutput::Datum> after_;
};

}  // namespace rh::postgres
