#pragma once

#include <memory>
#include <string>
#include <vector>

namespace rh::sql {

/// The types that a table's columns had when it was laid out. Values are checked against those, and a server rounds
/// silently into a column that someone has narrowed since. So a transaction commits only while they still hold:
///
///     rowhook                         someone else
///     lays out v numeric(5,3)
///                                     ALTER v TYPE numeric(5,1)
///     writes 1.234; 1.2 is stored     (its lock now keeps any other ALTER out)
///     commit: the types differ, so it rolls back with RHAGAIN
///     lays out v numeric(5,1), and refuses 1.234 with RHDATA
struct TypeSignature {
    std::string quoted_table;
    std::string types;  ///< In the driver's own form, to which a new column only appends.
};

using TypeSignatures = std::vector<std::shared_ptr<const TypeSignature>>;

}  // namespace rh::sql
