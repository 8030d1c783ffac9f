#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/check.hpp"
#include "harness/files.hpp"
#include "ports/source.hpp"
#include "schema/catalog.hpp"
#include "sources/file/driver.hpp"

namespace rig {

/// From `id bigint key; note text`. A column can end in `key` or in `as ENCODING`.
rh::Table definition(std::string_view columns);

/// `insert(1|a)`, `update(1|~)(1|NULL)` or `RHDATA`: `~` is absent, and bytes are `x` and hexadecimal.
std::string show(const rh::Change& change);
/// The value of a column of the new row, as `show` writes it.
std::string cell(const rh::Change& change, std::string_view column);

/// A line of Debezium's PostgreSQL connector for `public.t`. `source` holds more members, which come last.
std::string debezium(std::string_view op, std::string_view before, std::string_view after,
                     std::string_view source = {});
/// Lines that insert the ids from `first` to `last`.
std::string inserts(int first, int last);

/// A subscription with the file `changes.jsonl`, and a target that keeps only its bookmarks.
struct Rig {
    /// With the one entry `t`, which has a definition unless `columns` is empty.
    explicit Rig(std::string_view columns = "id bigint key");

    /// Starts anew from the bookmarks, as a new process would.
    void start(bool follow = false);
    /// Reads until the source ends or runs dry. The changes are shown with `;` for a boundary, or `!` for a commit
    /// mark; a boundary that follows no record is left out.
    std::string drain();
    std::string run();
    /// Runs on a file with this content and no bookmark.
    std::string run_fresh(std::string_view content);

    [[nodiscard]] const rh::Failure& failure(std::size_t change = 0) const;
    rh::TableRule& rule() { return pipeline.tables.front(); }
    rh::SourceConfig& source_config() { return *pipeline.source; }
    rh::FileSettings& files() { return std::any_cast<rh::FileSettings&>(source_config().settings); }

    harness::Scratch scratch;
    rh::PipelineConfig pipeline;
    rh::Limits limits;
    rh::TargetTables target_tables{1};
    rh::Bookmarks bookmarks{1};  ///< Only the first target's move.
    bool acknowledges = true;

    std::unique_ptr<rh::Catalog> catalog;
    std::unique_ptr<rh::Source> source;
    std::deque<rh::Batch> batches;
    // Of the last `drain`.
    std::vector<rh::Change> changes;
    std::vector<rh::Boundary> boundaries;
    std::vector<rh::Omission> omissions;
};

}  // namespace rig
