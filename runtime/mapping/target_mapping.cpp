#include "mapping/target_mapping.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/policy.hpp"
#include "mapping/names/spelling.hpp"
#include "model/namespaces.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

using From = PlannedColumn::From;
using Names = std::vector<std::string>;

class Fitting {
public:
    Fitting(const TableRule& rule, const Table& source, const std::optional<TableFacts>& existing,
            const TargetTraits& traits)
        : rule_(rule), source_(source), existing_(existing), traits_(traits) {}

    TargetMapping fit(const Plan& plan, const Table* previous) {
        shape_.final = previous != nullptr ? *previous : Table{.name = plan.name};
        for (PlannedColumn planned : plan.columns) {
            if (existing_ && !traits_.column_names_ignore_case)
                respell(planned.column, spelling_in(existing_->table, planned.column.name, rule_));
            if (is_wanted(planned)) place(planned);
        }
        if (existing_) {
            for (const Column& column : existing_->table.columns) {
                if (!index_of(column.name)) shape_.final.columns.push_back(column);
            }
        }
        shape_.final.key = choose_key(plan);
        shape_.key_is_enforced = key_is_enforced();
        return std::move(shape_);
    }

private:
    [[nodiscard]] std::optional<std::size_t> index_of(const std::string& name) const {
        return find_as_target_does(shape_.final, name, traits_);
    }

    [[nodiscard]] const Column* in_target(const std::string& name) const {
        if (!existing_) return nullptr;
        const std::optional<std::size_t> index = find_as_target_does(existing_->table, name, traits_);
        return index ? &existing_->table.columns[*index] : nullptr;
    }

    [[nodiscard]] const PlannedColumn* fill_of(const std::string& name) const {
        const std::optional<std::size_t> index = index_of(name);
        for (const auto& [place, planned] : shape_.fills) {
            if (place == index) return &planned;
        }
        return nullptr;
    }

    [[nodiscard]] bool is_wanted(const PlannedColumn& planned) const {
        if (planned.from != From::Source || rule_.new_columns == NewColumns::Add) return true;
        const Column& column = source_.columns[planned.source];
        // Entries that share a table each bring their own columns to it.
        const bool brings_its_own =
            rule_.mapping == MappingKind::Summarize || (is_consolidation(rule_.mapping) && rule_.schema);
        const bool target_lacks = existing_ && !brings_its_own && in_target(planned.column.name) == nullptr;
        if (!column.undeclared && !target_lacks) return true;

        const std::string cause =
            fmt::format("the source has a column {} that {} lacks", column.name,
                        column.undeclared ? "the table's definition" : "the target table " + shape_.final.name);
        if (rule_.new_columns == NewColumns::Stop) {
            fail(Fault::Fatal, code::new_column, cause,
                 awaits_word(rule_, column.name)
                     ? std::string(advice_on_protected_column)
                     : "add it there, leave it out with `exclude`, or set `new_columns` to `add` or `ignore`");
        }
        log::warning(
            fmt::format("{}: {}; it is left out, as `new_columns: ignore` says", source_.qualified_name(), cause));
        return false;
    }

    [[nodiscard]] const std::string& given_name(const PlannedColumn& planned) const {
        const bool is_respelt = planned.from == From::Source &&
                                equal_ignoring_case(source_.columns[planned.source].name, planned.column.name);
        return is_respelt ? source_.columns[planned.source].name : planned.column.name;
    }

    void place(const PlannedColumn& planned) {
        Column column = planned.column;
        column.rounds = column.rounds || std::ranges::any_of(rule_.round, [&](const std::string& name) {
                            return column.is_called(name);
                        });
        if (const PlannedColumn* twin = fill_of(column.name)) {
            fail_usage(rule_.place,
                       fmt::format("the target takes {} and {} for one column", given_name(*twin), given_name(planned)),
                       "rename one of them under `columns`");
        }
        const std::optional<std::size_t> index = index_of(column.name);
        if (const Column* present = in_target(column.name)) {
            const Type& type = present->type;
            const bool is_typeless = planned.from == From::Constant && column.type == Type{};
            if (!column.rounds && should_widen(type, planned, index.has_value())) {
                column.type = widened(type, column.type);
                shape_.widened.push_back(index.value_or(shape_.final.columns.size()));
            } else if (type.is_text() && has_mask_for_its_type(column)) {
                column.type.length = traits_.enforces_types ? type.length : column.type.length;
            } else if (takes_type_of(type, column.type) || is_typeless) {
                column.type = type;
            }
            column.generated = present->generated;
            column.nullable = present->nullable && column.nullable;
        }
        if (column.rounds && traits_.enforces_types) column.type = as_a_server_keeps(column.type);
        if (index) {
            shape_.final.columns[*index] = column;
        } else {
            shape_.final.columns.push_back(column);
        }
        shape_.fills.emplace_back(index.value_or(shape_.final.columns.size() - 1), planned);
    }

    /// A target that lacks `citext` or `inet` holds text. The mask must still fold the one and permute the other, as it
    /// did before the table was there.
    [[nodiscard]] bool has_mask_for_its_type(const Column& column) const {
        if (column.type.kind != TypeKind::Other) return false;
        const std::string type = lower(split_name(column.type.spelling).name);
        return std::ranges::any_of(masked_columns(rule_), [&](const MaskedColumn& masked) {
            const bool is_its_mask = column.is_called(masked.name) || equal_ignoring_case(column.name, masked.name);
            return is_its_mask && (type == "citext" || (type == "inet" && masked.method_name() == "hash"));
        });
    }

    /// Whether values are converted to the type of the target's column, or keep their source's.
    [[nodiscard]] bool takes_type_of(const Type& present, const Type& sent) const {
        // Nothing need be checked on the way from a boolean into one that also holds other numbers.
        if (present.kind == TypeKind::Boolean && sent.family() == Family::Boolean) return false;
        // Where types bind no values, a numeric column would still take bits for digits.
        return traits_.enforces_types ||
               (sent.family() == Family::Bits && (present.is_integer() || present.kind == TypeKind::Boolean));
    }

    /// A stream that says only "string" or "bytes" is no reason to change a user's `varchar(60)` or `uuid`.
    [[nodiscard]] bool should_widen(const Type& present, const PlannedColumn& planned, bool was_seen) const {
        const Type& wanted = planned.column.type;
        if (rule_.new_columns != NewColumns::Add || planned.from != From::Source || holds(present, wanted))
            return false;
        const bool is_bounded = wanted.length != Type::unset || wanted.precision != Type::unset;
        const bool same_kind = present.kind == wanted.kind || (present.is_text() && wanted.is_text());
        return (present.is_integer() && wanted.is_number()) || (present.is_float() && wanted.is_float()) ||
               (is_bounded && same_kind && !present.meaning) || (was_seen && present.is_number() && wanted.is_text());
    }

    /// The target's primary key where the mapping can fill it.
    [[nodiscard]] Names usable_primary_key() const {
        if (!existing_ || !has_one_row_a_key(rule_.mapping)) return {};
        for (const std::string& name : existing_->table.key) {
            if (fill_of(name) == nullptr && in_target(name)->generated == Generated::Identity) return {};
        }
        return existing_->table.key;
    }

    [[nodiscard]] Names choose_key(const Plan& plan) const {
        Names key = plan.key.value_or(usable_primary_key());
        if (plan.key && !rule_.key) {
            // Where sources share a table, its key has a constant beside theirs.
            for (const std::string& name : usable_primary_key()) {
                const PlannedColumn* fill = fill_of(name);
                if (fill != nullptr && fill->from == From::Constant) key.push_back(name);
            }
        }
        // A column that only an exit declares is not there yet, and keeps the name that it was given.
        for (std::string& name : key) {
            if (const std::optional<std::size_t> index = index_of(name)) name = shape_.final.columns[*index].name;
        }
        return key;
    }

    [[nodiscard]] bool key_is_enforced() const {
        if (!existing_) return has_one_row_a_key(rule_.mapping);
        const Names& key = shape_.final.key;
        const auto is_the_key = [&](const Names& unique) {
            return unique.size() == key.size() &&
                   std::all_of(unique.begin(), unique.end(), [&](const std::string& name) {
                       const std::optional<std::size_t> index = index_of(name);
                       return index &&
                              std::find(key.begin(), key.end(), shape_.final.columns[*index].name) != key.end();
                   });
        };
        return is_the_key(existing_->table.key) ||
               std::any_of(existing_->unique_keys.begin(), existing_->unique_keys.end(), is_the_key);
    }

    const TableRule& rule_;
    const Table& source_;
    const std::optional<TableFacts>& existing_;
    TargetTraits traits_;
    TargetMapping shape_;
};

}  // namespace

TargetMapping fit_to_target(const TableRule& rule, const Table& source, const Plan& plan,
                            const std::optional<TableFacts>& existing, const TargetTraits& traits,
                            const Table* previous) {
    return Fitting(rule, source, existing, traits).fit(plan, previous);
}

std::optional<std::size_t> find_as_target_does(const Table& table, std::string_view name, const TargetTraits& traits) {
    if (!traits.column_names_ignore_case) return table.find(name);
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
        if (equal_ignoring_case(table.columns[index].name, name)) return index;
    }
    return std::nullopt;
}

}  // namespace rh
