// Writes each change as JSON to a table, in the change's transaction. At the after points, the images are masked.
#include <rowhook/exit.hpp>
#include <string>

#include "common/input.hpp"
#include "common/names.hpp"

namespace stock {
namespace {

void append_hex(std::string& json, char byte) {
    json += "0123456789abcdef"[byte >> 4 & 15];
    json += "0123456789abcdef"[byte & 15];
}

void append_string(std::string& json, std::string_view text) {
    json += '"';
    for (const char c : text) {
        if (static_cast<unsigned char>(c) < ' ') {
            append_hex(json += "\\u00", c);
            continue;
        }
        if (c == '"' || c == '\\') json += '\\';
        json += c;
    }
    json += '"';
}

void append_value(std::string& json, const rowhook::Image& image, const rowhook::Column& column) {
    const std::optional<std::string_view> text = image.get<std::string_view>(column);
    if (!text) {
        json += "null";
    } else if (column.type() == rowhook::Type::boolean) {
        json += *text == "0" ? "false" : "true";
    } else if (column.type() == rowhook::Type::binary) {
        json += "\"\\\\x";
        for (const char byte : *text) append_hex(json, byte);
        json += '"';
    } else if (column.is_number() && text->find_first_not_of("0123456789+-.e") == std::string_view::npos) {
        json += *text;
    } else {
        append_string(json, *text);
    }
}

/// An absent column is left out.
void append_row(std::string& json, const rowhook::Image& image) {
    json += '{';
    for (const rowhook::Column column : image.columns()) {
        if (!image.has(column)) continue;
        if (json.back() != '{') json += ',';
        append_string(json, column.name());
        append_value(json += ':', image, column);
    }
    json += '}';
}

class Outbox : public rowhook::Exit {
public:
    explicit Outbox(rowhook::Setup& setup) : table_(setup.params().get("table", "outbox")) {
        allow_keys(setup.params(), {"table"});
        if (table_ == setup.final().name()) setup.params()["table"].refuse("is the target table itself; name another");
        setup.add_table(table_, {{"change_id", "text", false},
                                 {"sequence", "bigint", false},
                                 {"table_name", "text", false},
                                 {"operation", "varchar(10)", false},
                                 {"changed_at", "timestamptz"},
                                 {"payload", "json", false}});
    }

    rowhook::Result after_insert(rowhook::Call& call) override { return post(call, "insert"); }
    rowhook::Result after_delete(rowhook::Call& call) override { return post(call, "delete"); }
    rowhook::Result after_clear(rowhook::Call& call) override { return post(call, "clear"); }
    rowhook::Result after_update(rowhook::Call& call) override {
        if (is_written_as_delete(call)) return post(call, "delete");
        return post(call, call.written_as() == rowhook::Write::insert ? "insert" : "update");
    }

private:
    rowhook::Result post(rowhook::Call& call, std::string_view operation) {
        const std::string_view id = call.change_id();
        const std::string_view table = call.final().columns().name();
        json_.clear();
        append_string(json_ += "{\"change_id\":", id);
        append_string(json_ += ",\"table\":", table);
        append_string(json_ += ",\"operation\":", operation);
        append_side(call, ",\"before\":", Side::before, operation == "update" || operation == "delete");
        append_side(call, ",\"after\":", Side::after, operation == "update" || operation == "insert");
        json_ += '}';
        call.emit(table_, {{"change_id", id},
                           {"sequence", call.journal().sequence},
                           {"table_name", table},
                           {"operation", operation},
                           {"changed_at", call.changed_at()},
                           {"payload", std::string_view(json_)}});
        return rowhook::ok();
    }

    void append_side(const rowhook::Call& call, std::string_view label, Side side, bool exists) {
        json_ += label;
        if (exists) {
            append_row(json_, final_image(call, side));
        } else {
            json_ += "null";
        }
    }

    std::string table_;
    std::string json_;
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::Outbox)
