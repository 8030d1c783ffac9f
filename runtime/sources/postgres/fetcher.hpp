#pragma once

#include <map>
#include <optional>

#include "sources/postgres/table_routing.hpp"

namespace rh::postgres {

/// Reads the values that a change lacks from the row as it is now, on a connection of its own.
class Fetcher {
public:
    explicit Fetcher(const SourceSettings& config) : config_(config), connection_(connect(config)) {}

    /// Nothing where the table has no key, or the row is gone.
    std::optional<Row> fetch(const Change& change, Arena& arena);

private:
    /// Null where the table is no longer published.
    const PublishedTable* published(const SourceTable& table);

    const SourceSettings& config_;
    Connection connection_;
    std::map<const SourceTable*, std::optional<PublishedTable>> tables_;
};

}  // namespace rh::postgres
