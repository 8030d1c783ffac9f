#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rh {

/// A YAML value with its aliases and merge keys resolved. `${NAME}` is still as it was written.
struct Node {
    enum class Kind { Null, Scalar, List, Map };

    Kind kind = Kind::Null;
    bool quoted = false;  ///< A scalar in quotes or in block style, which is text whatever it looks like.
    bool flow = false;    ///< A list in `[]` or a map in `{}`.
    int line = 1;         ///< Of its key, where it has one.
    std::string key;      ///< Its name in the map that holds it.
    std::string text;     ///< Of a scalar. For a null, its spelling: empty where nothing was written.
    std::shared_ptr<const std::vector<Node>> children;  ///< Shared, so that an alias copies nothing.

    [[nodiscard]] bool is_null() const { return kind == Kind::Null; }
    [[nodiscard]] bool is_scalar() const { return kind == Kind::Scalar; }
    [[nodiscard]] bool is_list() const { return kind == Kind::List; }
    [[nodiscard]] bool is_map() const { return kind == Kind::Map; }
    /// Nothing was written, not even `null`.
    [[nodiscard]] bool is_blank() const { return is_null() && text.empty(); }

    /// The items of a list or the entries of a map, in their order.
    [[nodiscard]] std::span<const Node> items() const {
        return children ? std::span<const Node>(*children) : std::span<const Node>();
    }

    [[nodiscard]] const Node* find(std::string_view name) const {
        for (const Node& item : items()) {
            if (item.key == name) return &item;
        }
        return nullptr;
    }
};

}  // namespace rh
