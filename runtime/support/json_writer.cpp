#include "support/json_writer.hpp"

#include <fmt/core.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>

#include "support/utf8.hpp"

namespace rh {

// RapidJSON would pass stray bytes on and spell control characters otherwise, and this text reaches users' rows.
std::string json_string(std::string_view text) {
    std::string out = "\"";
    while (!text.empty()) {
        const std::size_t size = character_size(text);
        const char first = text[0];
        if (size == 0) {
            out += "\xEF\xBF\xBD";
        } else if (size > 1) {
            out += text.substr(0, size);
        } else if (first == '"' || first == '\\') {
            out += {'\\', first};
        } else if (first == '\n') {
            out += "\\n";
        } else if (first < 0x20 || first == 0x7F) {
            out += fmt::format("\\u{:04x}", static_cast<int>(first));
        } else {
            out += first;
        }
        text.remove_prefix(std::max<std::size_t>(size, 1));
    }
    return out += '"';
}

std::string json_array(const std::vector<std::string>& items) {
    rapidjson::StringBuffer text;
    rapidjson::Writer<rapidjson::StringBuffer> writer(text);
    writer.StartArray();
    for (const std::string& item : items) writer.RawValue(item.data(), item.size(), rapidjson::kObjectType);
    writer.EndArray();
    return {text.GetString(), text.GetSize()};
}

std::string JsonObject::str() const {
    rapidjson::StringBuffer text;
    rapidjson::Writer<rapidjson::StringBuffer> writer(text);
    writer.StartObject();
    for (const auto& [key, value] : members_) {
        writer.RawValue(key.data(), key.size(), rapidjson::kStringType);
        writer.RawValue(value.data(), value.size(), rapidjson::kObjectType);
    }
    writer.EndObject();
    return {text.GetString(), text.GetSize()};
}

}  // namespace rh
