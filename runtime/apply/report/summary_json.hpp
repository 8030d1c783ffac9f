#pragma once

#include "apply/report/summary.hpp"
#include "model/load_progress.hpp"
#include "support/json_writer.hpp"

namespace rh {

/// One of the counts, with its names in JSON and in text.
struct Figure {
    const char* key;
    const char* label;
    std::uint64_t Counts::*count;
};

constexpr Figure fate_figures[] = {
    {"applied", "applied", &Counts::applied}, {"skipped", "skipped by exits", &Counts::skipped},
    {"handled", "handled", &Counts::handled}, {"failed", "skipped on error", &Counts::failed},
    {"held", "held", &Counts::held},          {"waiting", "waiting", &Counts::waiting}};
constexpr Figure write_figures[] = {
    {"inserted", "inserted", &Counts::inserted}, {"updated", "updated", &Counts::updated},
    {"deleted", "deleted", &Counts::deleted},    {"merged", "merged", &Counts::merged},
    {"clears", "clears", &Counts::clears},       {"conflicts", "conflicts", &Counts::conflicts}};

JsonObject report_as_json(const std::string& name, const Report& report);

std::vector<JsonObject> loads_as_json(const std::vector<LoadProgress>& loads);

}  // namespace rh
