#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rh {

/// A byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);
/// `items` are JSON already.
std::string json_array(const std::vector<std::string>& items);

/// Builds the text of one JSON object. All JSON that the runtime prints or stores is written with it.
class JsonObject {
public:
    /// Takes text, an integer, a boolean, an object, or a range of any of these.
    template <class Item>
    JsonObject& add(std::string_view key, const Item& item) {
        return add_json(key, as_json(item));
    }
    /// `json` is a value that is JSON already.
    JsonObject& add_json(std::string_view key, std::string_view json) {
        members_.emplace_back(json_string(key), json);
        return *this;
    }

    [[nodiscard]] std::string str() const;

private:
    template <class Item>
    static std::string as_json(const Item& item) {
        if constexpr (std::same_as<Item, JsonObject>) {
            return item.str();
        } else if constexpr (std::same_as<Item, bool>) {
            return item ? "true" : "false";
        } else if constexpr (std::integral<Item>) {
            return std::to_string(item);
        } else if constexpr (std::convertible_to<Item, std::string_view>) {
            return json_string(item);
        } else {
            std::vector<std::string> items;
            for (const auto& each : item) items.push_back(as_json(each));
            return json_array(items);
        }
    }

    std::vector<std::pair<std::string, std::string>> members_;
};

}  // namespace rh
