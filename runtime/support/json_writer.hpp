#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace rh {

/// Builds the text of one JSON object.
class JsonObject {
public:
    JsonObject& add(std::string_view key, std::string_view text) { return add_json(key, json_string(text)); }
    JsonObject& add(std::string_view key, const JsonObject& object) { return add_json(key, object.str()); }
    /// A list of objects or of strings.
    template <class Item>
    JsonObject& add(std::string_view key, const std::vector<Item>& items) {
        std::string list = "[";
        for (const Item& item : items) list += (list.size() > 1 ? "," : "") + as_json(item);
        return add_json(key, list + "]");
    }
    template <std::integral Number>
    JsonObject& add(std::string_view key, Number number) {
        if constexpr (std::same_as<Number, bool>) {
            return add_json(key, number ? "true" : "false");
        } else {
            return add_json(key, std::to_string(number));
        }
    }
    /// `json` is a value that is JSON already.
    JsonObject& add_json(std::string_view key, std::string_view json) {
        if (!members_.empty()) members_ += ',';
        members_.append(json_string(key)).append(":").append(json);
        return *this;
    }

    [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }

private:
    static std::string as_json(const JsonObject& object) { return object.str(); }
    static std::string as_json(std::string_view text) { return json_string(text); }

    std::string members_;
};

}  // namespace rh
