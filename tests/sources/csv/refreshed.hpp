#pragma once

#include <string>
#include <vector>

#include "harness/check.hpp"
#include "harness/files.hpp"
#include "model/types/conform.hpp"
#include "sources/csv/open.hpp"
#include "sources/query/open.hpp"

/// A map of one table, `t`, with columns such as "id bigint". A column `id` is its key, and rows may lack others.
inline rh::PipelineConfig map_with(const std::vector<std::string>& columns) {
    rh::Table table{.name = "t"};
    for (const std::string& column : columns) {
        const std::size_t blank = column.find(' ');
        table.columns.push_back({column.substr(0, blank), *rh::parse_type(column.substr(blank + 1))});
    }
    if (table.find("id")) table.key = {"id"};
    rh::PipelineConfig map{.name = "shop", .targets = {{}}, .tables = {{.source = "t"}}};
    if (!columns.empty()) map.tables[0].schema = table;
    map.tables[0].on_absent = rh::OnAbsent::Default;
    return map;
}

/// A change as `1|a|NULL` with `?` for absent, or as `!CODE@position` where it is rejected.
inline std::string as_text(const rh::Change& change) {
    if (change.rejection != nullptr) return "!" + change.rejection->failure.code + "@" + change.origin.position;
    std::string text;
    for (const rh::Value& value : change.after) {
        if (&value != change.after.data()) text += '|';
        text += value.is_absent() ? "?" : value.is_null() ? "NULL" : rh::text_of(value);
    }
    return text;
}

/// All that a refresh gives.
struct Refreshed {
    explicit Refreshed(rh::RefreshRows& source) {
        rh::Batch batch;
        for (bool more = true; more; batch.clear(), ++batches) {
            more = source.read(batch);
            for (const rh::Change& change : batch.changes) {
                rows += (count++ == 0 ? "" : "; ") + as_text(change);
                is_numbered = is_numbered && change.origin.record_number == count && change.origin.sequence == count;
                if (change.rejection != nullptr) rejections.push_back(*change.rejection);
            }
        }
    }

    std::string rows;
    std::vector<rh::Rejection> rejections;
    std::size_t count = 0;
    std::size_t batches = 0;
    bool is_numbered = true;
};

inline Refreshed read_csv(const std::vector<std::string>& columns, std::string_view content,
                          const rh::CsvConfig& dialect = {}, const rh::Limits& limits = {}) {
    const harness::Scratch scratch;
    const rh::PipelineConfig map = map_with(columns);
    rh::Catalog catalog(map, {});
    const rh::RefreshConfig config{.place = "shop.yaml:9", .csv = scratch.write("t.csv", content), .dialect = dialect};
    return Refreshed(*rh::open_csv_rows(config, limits, catalog, 0));
}
