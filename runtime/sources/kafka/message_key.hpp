#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/json.hpp"

namespace rh::kafka {

/// Reads the names of the key columns from the keys of messages, as Debezium and Maxwell write them.
class MessageKey {
public:
    MessageKey();

    /// Empty for a key that names none. They last until the next call.
    std::span<const std::string_view> columns_in(std::string_view key);

private:
    void read_list(std::string_view key);
    void read_object(std::string_view key);

    JsonParser parser_;
    std::vector<std::string_view> columns_;
    /// The last key as far as its payload, where it began with a schema: a key that starts so has the same columns.
    std::string schema_;
};

}  // namespace rh::kafka
