// Hides columns in the final images, and so in everything that is stored from them.
#include <algorithm>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <utility>
#include <vector>

#include "common/input.hpp"
#include "common/names.hpp"
#include "masking/method.hpp"
#include "masking/text.hpp"

namespace stock {
namespace {

bool includes(const UniqueIndex& index, const rowhook::Column& column) {
    return std::any_of(index.begin(), index.end(), [&](const auto& part) { return part.index() == column.index(); });
}

/// Refuses a method that could give two rows the same values where the target needs them to differ.
void check_uniqueness(const Site& site, Method& method, const UniqueIndex& key) {
    const auto check = [&](const UniqueIndex& index, const char* where, const char* harm) {
        if (const std::optional<Collision> collision = method.keep_apart(index))
            site.entry.refuse(where + collision->cause + harm + collision->advice);
    };
    const bool is_in_key = includes(key, site.column);
    if (is_in_key) check(key, "is in the key, where ", " merge rows; ");
    // A unique index takes any number of NULLs.
    if (method.makes_null()) return;
    for (const UniqueIndex& index : site.setup.unique_indexes()) {
        const auto is_in_index = [&](const rowhook::Column& column) { return includes(index, column); };
        const bool has_key = !key.empty() && std::all_of(key.begin(), key.end(), is_in_index);
        if (is_in_index(site.column) && !has_key)
            check(index, "is under a unique index of the target, where ", " make rows collide; ");
    }
}

class Mask : public rowhook::Exit {
public:
    explicit Mask(rowhook::Setup& setup) {
        allow_keys(setup.params(), {"columns", "key", "hash_length"});
        // An audit table only appends, so nothing there is found by its key.
        const UniqueIndex key = setup.mapping() == rowhook::Mapping::audit ? UniqueIndex() : setup.final().key();
        const rowhook::Param columns = setup.params()["columns"];
        for (const rowhook::Param& item : one_or_more(columns, "{email: redact}")) {
            const std::string_view name = columns.is_map() ? item.key() : item.as<std::string_view>();
            const Site site{setup, item, column_named(item, name, setup.final())};
            MethodPointer method = columns.is_map() ? read_method(site) : make_redact(site, rowhook::Param(nullptr));
            check_uniqueness(site, *method, key);
            refuse_second_name(site, name);
            rules_.push_back({site.column, name, includes(key, site.column), method->subjects(), std::move(method)});
        }
        // A subject that only the final image has is read before it is masked.
        std::stable_partition(rules_.begin(), rules_.end(), [](const Rule& rule) { return !rule.subjects.empty(); });
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return mask_row(call, Side::after); }
    rowhook::Result before_delete(rowhook::Call& call) override { return mask_row(call, Side::before); }

    rowhook::Result before_update(rowhook::Call& call) override {
        const rowhook::Image row = call.final(), old_row = call.old_final();
        for (const Rule& rule : rules_) {
            const std::size_t column = rule.column.index();
            if (!rule.subjects.empty() && !row.has(column)) follow_subjects(call, rule);
            const bool is_same = rule.subjects.empty() && row.value(column) == old_row.value(column);
            mask(call, rule, Side::after);
            if (!is_same) {
                mask(call, rule, Side::before);
            } else if (old_row.has(column)) {
                old_row.set(column, row.value(column));
            }
        }
        return rowhook::ok();
    }

private:
    struct Rule {
        rowhook::Column column;
        std::string_view name;  ///< As the params have it, which can be a former one.
        bool finds_row;
        std::vector<Input> subjects;
        MethodPointer method;
    };

    /// A value that is hashed twice would no longer join.
    void refuse_second_name(const Site& site, std::string_view name) const {
        for (const Rule& rule : rules_) {
            if (rule.column.index() == site.column.index() && rule.name != name)
                site.entry.refuse("is the same column as " + std::string(rule.name) +
                                  ", since a rename; keep only one");
        }
    }

    rowhook::Result mask_row(const rowhook::Call& call, Side side) const {
        for (const Rule& rule : rules_) mask(call, rule, side);
        return rowhook::ok();
    }

    /// `set` fails the change where a value does not fit, so none passes unmasked.
    static void mask(const rowhook::Call& call, const Rule& rule, Side side) {
        const rowhook::Image image = final_image(call, side);
        const std::size_t column = rule.column.index();
        if (!image.value(column).has_value()) return;
        // An old value whose subject is not known is left out, unless the row is found by it.
        const auto is_unknown = [&](const Input& subject) { return !subject_holder(subject, call, side); };
        if (side == Side::before && !rule.finds_row &&
            std::any_of(rule.subjects.begin(), rule.subjects.end(), is_unknown))
            return image.set_absent(column);

        const Datum value = {rule.column.is_number() ? Kind::number : Kind::string, text_in(image, rule.column)};
        const Datum masked = rule.method->apply(call, side, value);
        image.set(column, masked.kind == Kind::null ? rowhook::Value::null() : rowhook::Value(masked.text));
    }

    /// A value that an update leaves out must still be written again when it gets another subject.
    static void follow_subjects(const rowhook::Call& call, const Rule& rule) {
        for (const Input& subject : rule.subjects) {
            const std::optional<rowhook::Image> was = subject.holder(call, Side::before);
            const std::optional<rowhook::Image> is = subject.holder(call, Side::after);
            if (!was || !is || was->value(subject.index()) == is->value(subject.index())) continue;
            if (!call.old_final().has(rule.column)) fail_absent(rule.column.name(), "date_shift for a new subject");
            call.final().set(rule.column, call.old_final().value(rule.column));
        }
    }

    std::vector<Rule> rules_;
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::Mask)
