#pragma once

#include <string>
#include <string_view>

#include "config/pipeline_config.hpp"
#include "model/namespaces.hpp"

/// Which source tables a rule takes, and what they are called in its target.
namespace rh {

bool is_glob(std::string_view source);
/// A glob with no dot is compared with the table's name alone.
bool fits_glob(const std::string& glob, const std::string& schema, const std::string& name);
bool is_excepted(const TableRule& rule, const std::string& schema, const std::string& name);

/// For two qualified names, of which one can give fewer parts than the other.
bool may_be_one_table(const std::string& a, const std::string& b);

/// The schema and the name in a rule's `source`, which can be patterns.
Table named_by(const TableRule& rule);

/// Whether `target` names one table, and is neither left out nor a pattern.
bool has_fixed_target(const TableRule& rule);
std::string target_name(const TableRule& rule, const Table& source);
/// The schema that `target_name` is meant to be in; empty for the default one.
std::string target_schema(const TableRule& rule, const Table& source);

/// Whether a table would have another name in the target if it kept its schema.
bool can_keep_schema(const TableRule& rule, const Table& source, const Namespaces& target);
/// Whether it does. What an event calls a schema can be a database or an owner, which the target gets only if it has a
/// schema of that name already, or such a table in another case. `is_schema` says that it is known to be a schema.
bool keeps_schema(const TableRule& rule, const Table& source, bool is_schema, const Namespaces& target);
/// Sets the `keeps_schema` and `found_as` of a source table, by what the target has.
void place_in_target(const TableRule& rule, Table& source, bool is_schema, const Namespaces& target);
/// Whether the rule can have put a source table into the table `target`, whatever the target had at the time.
bool may_have_placed(const TableRule& rule, Table source, const std::string& target);

/// Whether the configuration alone tells that the source's schemas are schemas.
bool has_schemas(const PipelineConfig& pipeline);

}  // namespace rh
