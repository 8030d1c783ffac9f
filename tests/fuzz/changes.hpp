#pragma once

#include <algorithm>
#include <string>

#include "formats/json/json.hpp"
#include "formats/stored_change.hpp"
#include "fuzz.hpp"

/// What the targets that make changes have in common.
namespace fuzz {

/// A map that takes every table. `t` has a definition with a column of each kind, named by a letter.
inline rh::PipelineConfig map_of_all_types() {
    rh::Table table{.name = "t", .key = {"id"}};
    table.columns.push_back({"id", {rh::TypeKind::BigInt}});
    std::string name = "a";
    for (const char* type :
         {"text", "decimal(12,2)", "timestamp(6)", "date", "boolean", "double", "binary", "timestamptz", "integer",
          "json", "time(3)", "decimal", "varchar(5)", "real", "uuid", "bigint unsigned", "interval"}) {
        table.columns.push_back({name, rh::parse_type(type).value()});
        ++name[0];
    }
    rh::PipelineConfig pipeline{.source = rh::SourceConfig{}, .targets = {{}}};
    pipeline.tables = {{.source = "t", .schema = table}, {.source = "*", .new_columns = rh::NewColumns::Add}};
    return pipeline;
}

inline void expect_json(std::string_view text) {
    EXPECT(rh::JsonParser(8).parse_copy(text));
}

/// The change is of the shape that the pipeline takes for granted.
inline void expect_sound(const rh::Change& change) {
    EXPECT(change.table || change.rejection);
    for (const rh::Row row : {change.before, change.after}) {
        EXPECT(row.empty() || row.size() == change.table->columns.size());
        for (std::size_t i = 0; i < row.size(); ++i) expect_canonical(row[i], change.table->columns[i]);
    }
    expect_json(rh::change_as_json(change));
}

/// What the error table would keep of the change can be read back, and gives the same values where it was accepted.
inline void expect_storable(const rh::Change& change, const rh::PipelineConfig& pipeline) {
    const std::string stored = rh::store_change(change);
    expect_json(stored);
    rh::Catalog catalog(pipeline, {});
    rh::Batch batch;
    rh::restore_change(stored, catalog, batch);
    for (const rh::Change& restored : batch.changes) expect_sound(restored);
    if (change.rejection) return;
    EXPECT(batch.changes.size() == 1 && !batch.changes[0].rejection);
    const rh::Change& restored = batch.changes[0];
    EXPECT(restored.operation == change.operation && restored.origin.digest == change.origin.digest);
    for (const auto image : {&rh::Change::before, &rh::Change::after}) {
        for (std::size_t i = 0; i < (change.*image).size(); ++i) {
            const std::optional<std::size_t> index = restored.table->find(change.table->columns[i].name);
            EXPECT((change.*image)[i] == (index ? (restored.*image)[*index] : rh::Value()));
        }
    }
}

inline void check_changes(const rh::Batch& batch, const rh::PipelineConfig& pipeline) {
    for (const rh::Change& change : batch.changes) {
        expect_sound(change);
        if (rh::is_record(change)) expect_storable(change, pipeline);
    }
}

}  // namespace fuzz
