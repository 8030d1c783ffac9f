#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ports/target.hpp"

namespace rh::state {

struct TableMode {
    std::string source;
    std::string target;
    std::string mode;
    std::string reason;

    bool operator==(const TableMode&) const = default;
};

/// One subscription's rows of `rowhook_modes`, which only `status` reads. Where the table is missing it reads as empty.
class ModeTable {
public:
    static void create(Target& target);

    ModeTable(Target& target, std::string subscription);

    /// In the order of the source tables' names.
    std::vector<TableMode> load();
    /// Replaces the row of the same source and target.
    void save(const TableMode& table);
    void remove(const TableMode& table);
    void forget();

private:
    std::unique_ptr<TargetTable> table_;
    std::string subscription_;
};

}  // namespace rh::state
