#include "apply/privacy/handling.hpp"

#include <algorithm>

#include "apply/triggers/copies.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

using state::Treatment;

bool follows_a_filler(const TableRule& rule, const ExitConfig& mask) {
    return std::any_of(rule.exits.data(), &mask, [](const ExitConfig& exit) {
        return !is_mask(exit) && exit.stock != "filter" && exit.stock != "require";
    });
}

void add_masks(const TableRule& rule, const Table& final, bool knows_types, std::vector<Handling>& handlings) {
    for (const MaskedColumn& masked : masked_columns(rule)) {
        std::optional<std::size_t> index = final.find(masked.name);
        if (!index) index = find_as_target_does(final, masked.name, {.column_names_ignore_case = true});
        const std::string& name = index ? final.columns[*index].name : masked.name;
        auto found = std::ranges::find(handlings, name, &Handling::name);
        if (found == handlings.end()) found = handlings.insert(found, {name});
        found->treatment = Treatment::Masked;
        found->masks.push_back(masked);
        if (index && knows_types) found->type = final.columns[*index].type;
        found->has_other_fill = found->has_other_fill || follows_a_filler(rule, *masked.mask);
    }
}

/// The name of an excluded column can be that of another in the target.
void add_unwritten(std::vector<Handling>& handlings, Handling handling) {
    if (std::ranges::count(handlings, handling.name, &Handling::name) != 0) handling.name += " of the source";
    handlings.push_back(std::move(handling));
}

}  // namespace

std::vector<Handling> handlings_of(const TableRule& rule, const Table& source, const TargetMapping& shape) {
    std::vector<Handling> handlings;
    std::vector<bool> is_copied(source.columns.size());
    for (const auto& [index, planned] : shape.fills) {
        if (planned.from != PlannedColumn::From::Source) continue;
        handlings.push_back({shape.final.columns[index].name, Treatment::Clear, planned.source});
        is_copied[planned.source] = true;
    }
    add_masks(rule, shape.final, true, handlings);
    for (const auto& [index, planned] : shape.fills) {
        if (planned.from == PlannedColumn::From::Source) continue;
        const auto found = std::ranges::find(handlings, shape.final.columns[index].name, &Handling::name);
        if (found != handlings.end()) found->has_other_fill = true;
    }
    for (std::size_t index = 0; index < source.columns.size(); ++index) {
        const Column& column = source.columns[index];
        const bool is_excluded =
            std::ranges::any_of(rule.exclude, [&](const std::string& name) { return column.is_called(name); });
        if (!is_copied[index])
            add_unwritten(handlings, {column.name, is_excluded ? Treatment::Excluded : Treatment::Undecided, index});
    }
    for (const std::string& name : rule.exclude) {
        if (!source.find(name)) add_unwritten(handlings, {name, Treatment::Excluded});
    }
    return handlings;
}

std::vector<Handling> handlings_of(const TableRule& rule, const Table& in_target, const TargetTraits& traits) {
    std::vector<Handling> handlings;
    for (const Column& column : in_target.columns) handlings.push_back({column.name, Treatment::Clear});
    add_masks(rule, in_target, traits.enforces_types, handlings);
    for (const std::string& name : rule.exclude) {
        const std::optional<std::size_t> index = find_as_target_does(in_target, name, traits);
        if (!index) {
            add_unwritten(handlings, {name, Treatment::Excluded});
        } else if (handlings[*index].masks.empty() && source_column_of(rule, name) == name) {
            handlings[*index].treatment = Treatment::Excluded;
        }
    }
    return handlings;
}

std::vector<MaskedColumn> masks_on(const TableRule& rule, const std::string& column) {
    std::vector<MaskedColumn> masks = masked_columns(rule);
    std::erase_if(masks, [&](const MaskedColumn& masked) { return !equal_ignoring_case(masked.name, column); });
    return masks;
}

std::vector<std::string> hidden_names(const TableRule& rule) {
    std::vector<std::string> names = rule.exclude;
    for (const MaskedColumn& masked : masked_columns(rule)) names.push_back(source_column_of(rule, masked.name));
    return names;
}

Coverage coverage_of(const TableRule& rule, const Table& source, std::size_t column,
                     const std::vector<Handling>& handlings) {
    const Handling* barest = nullptr;
    for (const Handling& handling : handlings) {
        if (handling.source == column && (barest == nullptr || handling.treatment < barest->treatment))
            barest = &handling;
    }
    const std::string& name = source.columns[column].name;
    if (barest->treatment == Treatment::Excluded) return {name, "excluded"};
    if (barest->treatment == Treatment::Masked) return {name, "masked", barest->masks.back().method_name()};
    return {name, is_declared_clear(rule, source.columns[column]) ? "clear" : "undeclared",
            barest->treatment == Treatment::Undecided ? "not copied" : ""};
}

}  // namespace rh
