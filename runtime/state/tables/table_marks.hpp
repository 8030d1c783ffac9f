#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "ports/target.hpp"

namespace rh::state {

/// One subscription's rows of `rowhook_tables`: what each target table was when it was last known to hold its rows.
/// Where the table is missing it reads as empty.
class TableMarks {
public:
    static void create(Target& target);

    TableMarks(Target& target, std::string subscription) : target_(target), subscription_(std::move(subscription)) {}

    std::map<std::string, TableMark> load();
    std::optional<TableMark> find(const std::string& table);
    /// These write in the target's open transaction.
    void save(const std::string& table, TableMark mark);
    void forget(const std::string& table);
    void forget_all();

private:
    TargetTable* rows();

    Target& target_;
    std::string subscription_;
    std::unique_ptr<TargetTable> rows_;
};

}  // namespace rh::state
