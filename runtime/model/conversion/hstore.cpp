#include "model/conversion/hstore.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "model/types/conform.hpp"

namespace rh {
namespace {

/// Writes `"a"=>"1", "b"=>NULL` as the JSON is parsed. RapidJSON fixes the names of its functions.
class HstoreWriter : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, HstoreWriter> {
public:
    [[nodiscard]] const std::string& text() const { return text_; }

    static bool Default() { return false; }
    bool StartObject() { return !std::exchange(has_begun_, true); }
    static bool EndObject(rapidjson::SizeType /*count*/) { return true; }

    bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        if (!keys_.empty()) text_ += ", ";
        quote({text, size});
        text_ += "=>";
        // Of two equal keys JSON keeps the last, and hstore either.
        return keys_.emplace(text, size).second;
    }
    bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        quote({text, size});
        return has_begun_;
    }
    bool Null() {
        text_ += "NULL";
        return has_begun_;
    }

private:
    void quote(std::string_view text) {
        text_ += '"';
        for (const char character : text) {
            if (character == '"' || character == '\\') text_ += '\\';
            text_ += character;
        }
        text_ += '"';
    }

    std::string text_;
    std::set<std::string> keys_;
    bool has_begun_ = false;
};

}  // namespace

bool is_hstore(const Type& type) {
    static const Type hstore = other_type("hstore");
    return type.family() == Family::Other && have_one_name(type, hstore);
}

Value hstore_from_json(Value value, const Type& /*from*/, const Column& to, Arena& arena) {
    const std::string_view json = value.is_string() ? value.as_string() : "";
    rapidjson::MemoryStream stream(json.data(), json.size());
    HstoreWriter writer;
    if (!rapidjson::Reader().Parse(stream, writer))
        refuse_value(to, value, "is not an object with distinct keys, whose values are strings or null");
    return conform(Value::text(arena.copy(writer.text())), to, arena);
}

}  // namespace rh
