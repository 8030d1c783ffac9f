#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ports/target.hpp"

namespace rh::store {

/// The change that stopped a subscription. It is only named: its values stay in the source.
struct Stop {
    std::string change_id;
    std::string table_name;
    std::string target_table;
    std::string position;
    std::string code;
    std::string message;
    bool hold = false;  ///< `errors hold stopped` has let the next run hold it.
};

/// One subscription's row of `rowhook_stops`. Where the table is missing it reads as empty.
class StopTable {
public:
    static void create(Target& target);

    StopTable(Target& target, std::string subscription);

    std::optional<Stop> load();
    void save(const Stop& stop);
    void forget();

private:
    std::unique_ptr<TargetTable> table_;
    std::string subscription_;
};

}  // namespace rh::store
