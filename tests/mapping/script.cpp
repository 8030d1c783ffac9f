#include "script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "support/json_writer.hpp"

namespace script {
namespace {

using rh::json_string;
using Texts = std::vector<std::string>;

struct Field {
    std::string name;
    std::string type;
    std::string value;
};
using Image = std::vector<Field>;

struct Change {
    std::string table = "t";
    std::size_t kind = 0;  ///< Insert, update, delete, truncate.
    Image before;
    Image after;
    int number = 0;

    [[nodiscard]] std::int64_t seconds() const { return 1'700'000'000 + number; }
    [[nodiscard]] std::string word(std::string_view choices) const { return split(choices, " ").at(kind); }
    [[nodiscard]] std::string time() const {
        const std::time_t now = seconds();
        std::array<char, 32> text{};
        std::tm parts{};
        return {text.data(), std::strftime(text.data(), text.size(), "%F %T", gmtime_r(&now, &parts))};
    }
};

Image image_of(std::string_view columns, std::string_view row) {
    Image image;
    const Texts values = split(row, "|");
    for (const std::string& column : row == "none" ? Texts() : split(columns, ", ")) {
        const std::size_t blank = column.find(' ');
        image.push_back({column.substr(0, blank), column.substr(blank + 1), values.at(image.size())});
    }
    return image;
}

Change parse(std::string_view columns, std::string text, int number) {
    Change change{.number = number};
    if (const std::size_t colon = text.find(':'); colon < text.find(' ')) {
        change.table = text.substr(0, colon);
        text.erase(0, colon + 1);
    }
    change.kind = std::string_view("IUDT").find(text[0]);
    if (text[0] == 'T') return change;
    const Texts rows = split(text.substr(2), " > ");
    if (text[0] != 'I') change.before = image_of(columns, rows.front());
    if (text[0] != 'D') change.after = image_of(columns, rows.back());
    return change;
}

std::string value_of(const Field& field, Format format) {
    if (field.value == "NULL") return "null";
    if (field.value == "~") return R"("__debezium_unavailable_value")";
    if (field.type == "json" && format == Format::Maxwell) return field.value == "null" ? "\"null\"" : field.value;
    const bool is_number = field.type == "bigint" || field.type == "integer" || field.type.starts_with("decimal");
    const bool has_digits = field.value.find_first_not_of("-.0123456789") == std::string::npos;
    return is_number && has_digits && format != Format::Canal ? field.value : json_string(field.value);
}

/// Only Debezium has a placeholder for a value that is not sent.
template <class Show>
std::string each(const Image& image, Format format, Show show) {
    std::string out;
    for (const Field& field : image) {
        if (field.value != "~" || format == Format::Debezium) out += (out.empty() ? "" : ",") + show(field);
    }
    return out;
}

std::string object(const Image& image, Format format) {
    const auto member = [&](const Field& field) { return json_string(field.name) + ":" + value_of(field, format); };
    return image.empty() ? "null" : "{" + each(image, format, member) + "}";
}

std::string old_values(const Change& change, Format format) {
    if (change.before.empty() || change.after.empty()) return "null";
    Image changed;
    for (std::size_t i = 0; i < change.before.size(); ++i) {
        if (change.before[i].value != change.after[i].value) changed.push_back(change.before[i]);
    }
    // An empty `old` means that Maxwell has left NULLs out.
    if (changed.empty() && !change.before.empty()) changed.push_back(change.before.front());
    return changed.empty() ? "{}" : object(changed, format);
}

std::string debezium(const Change& change) {
    return fmt::format(R"({{"before":{},"after":{},"source":{{"connector":"postgresql","ts_ms":{}000,"db":"d",)"
                       R"("schema":"shop","table":{},"txId":{},"lsn":{}00}},"op":"{}"}})",
                       object(change.before, Format::Debezium), object(change.after, Format::Debezium),
                       change.seconds(), json_string(change.table), change.number, change.number,
                       change.word("c u d t"));
}

std::string wal2json1(const Change& change) {
    const auto arrays = [](const Image& image, std::string_view lead) {
        constexpr Format format = Format::Wal2json1;
        return fmt::format(R"("{0}names":[{1}],"{0}types":[{2}],"{0}values":[{3}])", lead,
                           each(image, format, [](const Field& field) { return json_string(field.name); }),
                           each(image, format, [](const Field& field) { return json_string(field.type); }),
                           each(image, format, [](const Field& field) { return value_of(field, format); }));
    };
    return fmt::format(R"({{"xid":{0},"nextlsn":"0/{0:X}0","timestamp":"{1}+00","change":[{{"kind":"{2}",)"
                       R"("schema":"shop","table":{3},{4}{5}}}]}})",
                       change.number, change.time(), change.word("insert update delete truncate"),
                       json_string(change.table), arrays(change.after, "column"),
                       change.before.empty() ? "" : R"(,"oldkeys":{)" + arrays(change.before, "key") + "}");
}

std::string wal2json2(const Change& change) {
    constexpr Format format = Format::Wal2json2;
    const auto column = [](const Field& field) {
        return fmt::format(R"({{"name":{},"type":"{}","value":{}}})", json_string(field.name), field.type,
                           value_of(field, format));
    };
    const std::string facts =
        fmt::format(R"("xid":{0},"timestamp":"{1}+00","lsn":"0/{0:X}0")", change.number, change.time());
    return fmt::format(R"({{"action":"B",{0}}})"
                       "\n"
                       R"({{"action":"{1}",{0},"schema":"shop","table":{2},"columns":[{3}],"identity":[{4}]}})"
                       "\n"
                       R"({{"action":"C",{0}}})",
                       facts, change.word("I U D T"), json_string(change.table), each(change.after, format, column),
                       each(change.before, format, column));
}

std::string maxwell(const Change& change) {
    return fmt::format(R"({{"database":"shop","table":{},"type":"{}","ts":{},"xid":{},"commit":true,)"
                       R"("position":"bin.000001:{}","data":{},"old":{}}})",
                       json_string(change.table), change.word("insert update delete"), change.seconds(), change.number,
                       change.number, object(change.after.empty() ? change.before : change.after, Format::Maxwell),
                       old_values(change, Format::Maxwell));
}

std::string canal(const Change& change) {
    const Image& row = change.after.empty() ? change.before : change.after;
    const auto type = [](const Field& field) { return json_string(field.name) + ":" + json_string(field.type); };
    return fmt::format(R"({{"data":[{}],"database":"shop","es":{}000,"gtid":"{}","isDdl":false,"mysqlType":{{{}}},)"
                       R"("old":[{}],"table":{},"type":"{}"}})",
                       object(row, Format::Canal), change.seconds(), change.number, each(row, Format::Canal, type),
                       old_values(change, Format::Canal), json_string(change.table),
                       change.word("INSERT UPDATE DELETE TRUNCATE"));
}

std::string goldengate(const Change& change) {
    return fmt::format(R"({{"table":{},"op_type":"{}","op_ts":"{}.000000","pos":"{:020}","xid":"{}","before":{},)"
                       R"("after":{}}})",
                       json_string("shop." + change.table), change.word("I U D T"), change.time(), change.number,
                       change.number, object(change.before, Format::GoldenGate),
                       object(change.after, Format::GoldenGate));
}

}  // namespace

std::string name_of(Format format) {
    return split("debezium wal2json1 wal2json2 maxwell canal goldengate", " ").at(static_cast<std::size_t>(format));
}

Texts split(std::string_view text, std::string_view separator) {
    Texts parts;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        parts.emplace_back(text.substr(start, end - start));
        start = end + separator.size();
    }
    return parts;
}

std::string definition(std::string_view columns, std::string_view key) {
    const auto column = [](const Field& field) {
        return fmt::format("{{name: {}, type: '{}'}}", json_string(field.name), field.type);
    };
    const Image image = image_of(columns, std::string(columns.size(), '|'));
    return fmt::format("{{key: [{}], columns: [{}]}}", key, each(image, Format::Debezium, column));
}

std::string write(Format format, std::string_view columns, std::string_view changes, int first) {
    constexpr std::array writers{debezium, wal2json1, wal2json2, maxwell, canal, goldengate};
    std::string lines;
    for (const std::string& text : split(changes, "; ")) {
        lines += writers.at(static_cast<std::size_t>(format))(parse(columns, text, first++)) + "\n";
    }
    return lines;
}

}  // namespace script
