#include "rig.hpp"

#include <algorithm>

#include "model/types/conform.hpp"
#include "support/codec.hpp"
#include "support/text.hpp"

using namespace rh;

namespace rig {
namespace {

std::string show_value(Value value) {
    if (!value.has_value()) return value.is_null() ? "NULL" : "~";
    return value.kind() == Value::Kind::Bytes ? "x" + to_hex(value.as_string()) : text_of(value);
}

std::string show_row(Row row) {
    std::string text;
    for (const Value value : row) text += (text.empty() ? "(" : "|") + show_value(value);
    return row.empty() ? text : text + ")";
}

void keep(std::vector<Bookmark>& stored, const Bookmark& bookmark) {
    std::erase_if(stored, [&](const Bookmark& other) { return other.part == bookmark.part; });
    stored.push_back(bookmark);
}

}  // namespace

Table definition(std::string_view columns) {
    const std::vector<std::string_view> encodings{"",     "digits",  "base64", "hex",    "text",
                                                  "days", "seconds", "millis", "micros", "nanos"};
    Table table;
    while (!columns.empty()) {
        std::string_view text = columns.substr(0, columns.find(';'));
        columns.remove_prefix(std::min(columns.size(), text.size() + 1));
        text = trim(text);
        Column& column = table.columns.emplace_back(Column{std::string(text.substr(0, text.find(' ')))});
        text.remove_prefix(column.name.size());
        if (text.ends_with(" key")) {
            table.key.push_back(column.name);
            text.remove_suffix(4);
        } else if (const std::size_t as = text.find(" as "); as != std::string_view::npos) {
            const auto found = std::find(encodings.begin(), encodings.end(), text.substr(as + 4));
            column.encoding = static_cast<Encoding>(found - encodings.begin());
            text = text.substr(0, as);
        }
        column.type = parse_type(text).value();
    }
    return table;
}

std::string show(const Change& change) {
    if (change.rejection) return change.rejection->failure.code;
    if (change.operation == Operation::RefreshBegin) return "begin:" + change.table->name;
    if (change.operation == Operation::RefreshEnd) return "end:" + change.table->name;
    return std::string(name_of(change.operation)) + show_row(change.before) + show_row(change.after);
}

std::string cell(const Change& change, std::string_view column) {
    REQUIRE_MESSAGE(!change.rejection, describe(change.rejection->failure));
    return show_value(change.after[change.table->find(column).value()]);
}

std::string debezium(std::string_view op, std::string_view before, std::string_view after, std::string_view source) {
    return std::string(R"({"before":)")
        .append(before)
        .append(R"(,"after":)")
        .append(after)
        .append(R"(,"source":{"connector":"postgresql","schema":"public","table":"t")")
        .append(source.empty() ? "" : ",")
        .append(source)
        .append(R"(},"op":")")
        .append(op)
        .append("\"}\n");
}

std::string inserts(int first, int last) {
    std::string lines;
    for (int id = first; id <= last; ++id) lines += debezium("c", "null", R"({"id":)" + std::to_string(id) + "}");
    return lines;
}

Rig::Rig(std::string_view columns) {
    pipeline.source = {.driver = &file_driver(),
                       .settings = FileSettings{scratch.write("changes.jsonl", "")},
                       .disposes_of_input = true};
    pipeline.tables.emplace_back().source = "t";
    if (!columns.empty()) rule().schema = definition(columns);
}

void Rig::start(bool follow) {
    source.reset();
    catalog = std::make_unique<Catalog>(pipeline, target_tables);
    source = source_config().driver->open(pipeline, limits, *catalog, follow);
    source->start(bookmarks);
}

std::string Rig::drain() {
    batches.clear();
    changes.clear();
    boundaries.clear();
    omissions.clear();
    std::string text;
    for (auto state = Source::State::More; state == Source::State::More;) {
        Batch& batch = batches.emplace_back();
        state = source->read(batch, std::chrono::milliseconds(1));
        std::size_t shown = 0;
        const auto show_up_to = [&](std::size_t end) {
            for (; shown < end; ++shown) text += (text.empty() ? "" : " ") + show(batch.changes[shown]);
        };
        for (const Boundary& boundary : batch.boundaries) {
            show_up_to(boundary.end);
            if (boundary.records != 0) text += boundary.is_commit_mark ? "!" : ";";
            const Bookmark bookmark = boundary.whole_bookmark();
            keep(bookmarks.front(), bookmark);
            if (acknowledges) source->acknowledge(bookmark, boundary.ends_input);
        }
        show_up_to(batch.changes.size());
        changes.insert(changes.end(), batch.changes.begin(), batch.changes.end());
        boundaries.insert(boundaries.end(), batch.boundaries.begin(), batch.boundaries.end());
        omissions.insert(omissions.end(), batch.omissions.begin(), batch.omissions.end());
    }
    return text;
}

std::string Rig::run() {
    start();
    return drain();
}

std::string Rig::run_fresh(std::string_view content) {
    scratch.write("changes.jsonl", content);
    bookmarks = Bookmarks(1);
    return run();
}

const Failure& Rig::failure(std::size_t change) const {
    REQUIRE(changes.at(change).rejection);
    return changes[change].rejection->failure;
}

}  // namespace rig
