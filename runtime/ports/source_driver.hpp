#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/pipeline_config.hpp"
#include "model/namespaces.hpp"
#include "model/reaction.hpp"
#include "ports/schema_review.hpp"
#include "ports/source.hpp"
#include "support/error.hpp"

namespace rh {

class Catalog;
class Section;
struct TargetCatalog;

/// Whether a command is about a rule's table, of which it needs only the schema and the name.
using TableChoice = std::function<bool(const TableRule&, const Table&)>;
using RefreshTables = std::vector<std::unique_ptr<RefreshRows>>;

struct CheckedTable {
    const SourceTable* table = nullptr;
    bool awaits_load = false;
    /// What refuses the stream if the target's table has rows.
    std::optional<Failure> if_not_empty;
    bool keeps_rows = false;  ///< The load that it awaits is left out if the target's table has rows.
};
using FoundTables = std::optional<std::vector<CheckedTable>>;

/// What `rowhook init` learns of a live database.
struct SourceOutline {
    struct Step {
        std::string why;
        std::string sql;  ///< A statement on each line.
    };

    std::vector<std::pair<std::string, std::string>> settings;  ///< The source's keys beside `type` and `url`.
    std::vector<Table> tables;                                  ///< Only their schemas and names.
    std::vector<Step> steps;                                    ///< What has yet to be run there, in order.
};

struct SourceTraits {
    bool has_end = false;             ///< A nested map can read it, and its default `scope` is `map`.
    bool has_several_inputs = false;  ///< Each is a part, and ends even while the source is followed.
    bool is_partitioned = false;      ///< Runtimes share it by parts, each with its own sequence, and take no lock.
    bool decodes_records = false;     ///< It has a `format`: a capture tool wrote its changes, and can resend them.
    bool tells_keys = false;          ///< It can tell the key of a table whose `schema` has none.
    bool can_load = false;            ///< It has whole tables to give. Every part but "" is then one table's load.
    bool can_fetch = false;           ///< It has `Source::fetch_absent`.
    const char* why_no_rows = "it has no `refresh` to be compared with";  ///< For `verify`.
};

/// One source table on its way through one rule.
struct Feed {
    std::size_t rule = 0;
    Table source;      ///< Only its schema and its name.
    std::string root;  ///< The table whose reactions it has: itself, or the one that it is a partition of.
    std::string target;
    bool is_filtered = false;  ///< The source leaves some of its rows out.
};

struct SourceSurvey {
    std::vector<Feed> feeds;
    std::vector<Reaction> reactions;  ///< Of the whole database.
};

enum class Rereading { Possible, Impossible, NoInput };

/// A kind of source: all that is done with one apart from reading its stream. It has no state.
class SourceDriver {
public:
    SourceDriver(std::string its_name, std::string its_title, SourceTraits its_traits)
        : name(std::move(its_name)), title(std::move(its_title)), traits(its_traits) {}
    virtual ~SourceDriver() = default;

    /// Reads its own keys into `source.settings`. It opens nothing.
    virtual void read(Section& section, const std::string& pipeline_name, SourceConfig& source) const = 0;
    /// Adds what is wrong with having both of two sources of this kind in one configuration.
    virtual void check_pair(const SourceConfig& /*earlier*/, const SourceConfig& /*later*/, Problems&) const {}
    /// Adds what would make a run fail, changes nothing, and returns the listed tables that it finds. Where it returns
    /// nothing, the first changes are read instead. Every start calls it, so it has to be quick.
    virtual FoundTables check(const PipelineConfig&, const Bookmarks&, Catalog&, Problems&) const {
        return std::nullopt;
    }
    /// Where `check` has found nothing wrong: reads a few records, and adds why one cannot be decoded. Starts skip it.
    virtual void check_records(const PipelineConfig&, const Limits&, const Bookmarks&, Catalog&, Problems&) const {}

    /// How the URLs start that `outline` takes.
    [[nodiscard]] virtual std::vector<std::string> url_schemes() const { return {}; }
    /// Looks at a database that no configuration names yet, and changes nothing.
    [[nodiscard]] virtual SourceOutline outline(const std::string& /*url*/, const std::string& /*subscription*/) const {
        return {};
    }

    /// Nothing where the source's catalog cannot be seen. `Catalog::database_kind` may then tell what it is.
    /// The targets' catalogs need no tables.
    [[nodiscard]] virtual std::optional<SourceSurvey> survey(const PipelineConfig&,
                                                             const std::vector<TargetCatalog>&) const {
        return std::nullopt;
    }

    /// With `follow` the source waits for more instead of ending.
    virtual std::unique_ptr<Source> open(const PipelineConfig&, const Limits&, Catalog&, bool follow) const = 0;
    /// Opens it only to look: nothing is loaded, acknowledged or disposed of.
    virtual std::unique_ptr<Source> peek(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog) const {
        return open(pipeline, limits, catalog, false);
    }
    /// For a source that forgets what is acknowledged: a `peek` that keeps every change from now on, whatever a running
    /// daemon acknowledges, and can be read on after its end.
    virtual std::unique_ptr<Source> pin(const PipelineConfig&, const Limits&, Catalog&) const { return nullptr; }
    /// Whether what one reader has taken is still there for the next, which in a pipe it is not.
    [[nodiscard]] virtual Rereading rereading(const SourceConfig&) const { return Rereading::Possible; }

    /// With `can_load`: does what a refresh cannot do once it holds the targets' write lock.
    virtual void prepare_refresh(const PipelineConfig&) const {}
    /// With `can_load`: the rows of the chosen tables.
    virtual RefreshTables open_refresh(const Limits&, Catalog&, const TableChoice&) const { return {}; }

    /// These are for a source that can see its catalog. What a table's bookmark remembers of it, unless it has lapsed.
    [[nodiscard]] virtual std::optional<TableIdentity> identity_of(const Bookmark&) const { return std::nullopt; }
    /// What has become of the tables that have a bookmark. It changes nothing.
    [[nodiscard]] virtual SchemaReview review(const PipelineConfig&, const std::vector<TargetCatalog>&) const {
        return {};
    }
    /// A reviewed table's next bookmark, under the part that the identity has.
    [[nodiscard]] virtual Bookmark revise(const Bookmark& stored, const TableIdentity&, Revision) const {
        return stored;
    }
    virtual Value fill_of(const ColumnIdentity&, Arena&) const { return Value::null(); }
    /// A sentence for each table that a glob matches, and that is not copied until it is named.
    [[nodiscard]] virtual std::vector<std::string> left_out(const PipelineConfig&,
                                                            const std::vector<TargetCatalog>&) const {
        return {};
    }

    /// The source's own position in a bookmark, for `status`: "line 12".
    [[nodiscard]] virtual std::string describe_bookmark(const Bookmark& bookmark) const = 0;
    /// With `can_load`: how far a load has come, where the bookmark is that of a table whose load has not ended.
    [[nodiscard]] virtual std::optional<LoadProgress> load_progress(const Bookmark&) const { return std::nullopt; }
    /// Drops what the source keeps for the subscription, and says what it did; empty where it never keeps anything.
    virtual std::string drop(const PipelineConfig&) const { return {}; }

    const std::string name;   ///< The `type` in a configuration.
    const std::string title;  ///< The name in a sentence.
    const SourceTraits traits;
};

/// All false for a nested map that has no source, and for an exit's test.
inline SourceTraits source_traits(const PipelineConfig& pipeline) {
    return pipeline.source && pipeline.source->driver != nullptr ? pipeline.source->driver->traits : SourceTraits{};
}

}  // namespace rh
