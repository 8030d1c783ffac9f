#pragma once

#include <string>
#include <string_view>

#include "formats/json/json.hpp"
#include "formats/values/raw_change.hpp"
#include "model/arena.hpp"

namespace rh {

/// Recognises each form in which Debezium says that a value is unavailable.
class Placeholder {
public:
    explicit Placeholder(std::string text);

    [[nodiscard]] bool matches(const Json& value) const {
        if (value.kind < Json::Kind::String || value.text.size() < text_.size() || text_.empty()) return false;
        return value.is_string() ? matches_string(value.text) : matches_container(value);
    }

private:
    [[nodiscard]] bool matches_string(std::string_view text) const;
    [[nodiscard]] bool matches_container(const Json& value) const;

    std::string text_;
    std::string base64_;
    std::string url_base64_;
    std::string hex_;
    std::string hstore_;
    std::string uuid_;
};

/// Turns an object that stands for one value (a decimal, a time, a geometry) into that value, with its text in `arena`.
void flatten_struct(const Json& object, RawField& field, Arena& arena);
/// Gives an array of structured times a `flat` form, in which each is a string.
void flatten_items(const Json& array, RawField& field, Arena& arena);

}  // namespace rh
