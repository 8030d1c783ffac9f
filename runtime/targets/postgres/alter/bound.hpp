#pragma once

#include <string>
#include <vector>

namespace rh::postgres {

/// The bound of a partition, as `pg_get_expr` prints it.
struct Bound {
    /// As `pg_partitioned_table` spells them.
    enum class Strategy : char { Default = 'd', List = 'l', Range = 'r', Hash = 'h' };

    /// Throws for any text but one such clause, since it comes from another server and goes into DDL.
    explicit Bound(const std::string& text);

    Strategy strategy = Strategy::Default;
    /// Each is NULL, MINVALUE, MAXVALUE or a literal in quotes. A list is sorted, and a hash has its modulus and its
    /// remainder in `from`.
    std::vector<std::string> from;
    std::vector<std::string> to;

    bool operator==(const Bound&) const = default;
};

/// Throws for any text but a strategy and its key, such as `RANGE (day)`.
void check_partition_key(const std::string& text);

}  // namespace rh::postgres
