#include "exit_host/toolkit/json_editor.hpp"

#include <fmt/core.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "model/types/conform.hpp"
#include "support/error.hpp"

namespace rh::exits {
namespace {

/// The parser recurses.
constexpr std::size_t deepest_json = 1000;

/// Follows a path through the parser's events, in the lax way of SQL/JSON: a step to a member goes into each element of
/// an array, and a step to an element takes a lone value for an array of one.
class JsonSearch : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonSearch> {
public:
    /// False where the text is not JSON.
    bool run(const JsonPath& path, std::string_view document, Arena& arena) {
        steps_ = path.steps;
        document_ = document;
        arena_ = &arena;
        stream_ = {document.data(), document.size()};
        token_end_ = next_step_ = 0;
        open_.clear();
        values.clear();
        places.clear();
        // The parser takes a NUL for the end.
        return !reader_.Parse<rapidjson::kParseNumbersAsStringsFlag>(stream_, *this).IsError() &&
               stream_.Tell() == document.size();
    }

    [[nodiscard]] std::size_t offset() const { return stream_.Tell(); }

    // NOLINTBEGIN(readability-identifier-naming)
    bool Null() { return scalar(RH_JSON_NULL); }
    bool Bool(bool /*value*/) { return scalar(RH_JSON_BOOLEAN); }
    bool RawNumber(const char* /*text*/, unsigned /*length*/, bool /*copy*/) { return scalar(RH_JSON_NUMBER); }
    bool String(const char* text, unsigned length, bool /*copy*/) { return scalar(RH_JSON_STRING, {text, length}); }
    bool StartObject() { return open(RH_JSON_OBJECT); }
    bool StartArray() { return open(RH_JSON_ARRAY); }
    bool EndObject(unsigned /*members*/) { return close(); }
    bool EndArray(unsigned /*elements*/) { return close(); }

    bool Key(const char* text, unsigned length, bool /*copy*/) {
        take_token();
        const std::size_t step = open_.back().step;
        const bool leads_on =
            step < steps_.size() && (!steps_[step].name || *steps_[step].name == std::string_view(text, length));
        next_step_ = leads_on ? step + 1 : off_path;
        return true;
    }
    // NOLINTEND(readability-identifier-naming)

    std::vector<rh_json_value> values;
    std::vector<JsonMatches::Place> places;

private:
    static constexpr std::size_t off_path = SIZE_MAX;

    struct Container {
        std::uint32_t kind;
        std::size_t begin;
        std::size_t step;  ///< How many steps of the path lead to it.
        std::size_t elements = 0;
    };

    /// Where the token begins that the parser has just read.
    std::size_t take_token() {
        return document_.find_first_not_of(" \t\r\n,:", std::exchange(token_end_, stream_.Tell()));
    }

    std::size_t steps_to_value(std::uint32_t kind) {
        std::size_t step = next_step_;
        if (!open_.empty() && open_.back().kind == RH_JSON_ARRAY) {
            const std::size_t index = open_.back().elements++;
            step = open_.back().step;
            if (step >= steps_.size()) return off_path;
            if (steps_[step].is_into_array && steps_[step++].index.value_or(index) != index) return off_path;
        }
        for (; kind != RH_JSON_ARRAY && step < steps_.size() && steps_[step].is_into_array; ++step) {
            if (steps_[step].index.value_or(0) != 0) return off_path;
        }
        return step;
    }

    bool scalar(std::uint32_t kind, std::string_view content = {}) {
        const std::size_t begin = take_token();
        if (steps_to_value(kind) == steps_.size()) keep(kind, begin, content);
        return true;
    }

    bool open(std::uint32_t kind) {
        const std::size_t step = steps_to_value(kind);
        open_.push_back({kind, take_token(), step});
        return open_.size() <= deepest_json;
    }

    bool close() {
        take_token();
        if (open_.back().step == steps_.size()) keep(open_.back().kind, open_.back().begin, {});
        open_.pop_back();
        return true;
    }

    void keep(std::uint32_t kind, std::size_t begin, std::string_view content) {
        const std::string_view json = document_.substr(begin, token_end_ - begin);
        const std::string_view text = arena_->copy(kind == RH_JSON_STRING ? content : json);
        values.push_back({kind, static_cast<std::uint32_t>(text.size()), text.data()});
        places.push_back({begin, token_end_, json});
    }

    rapidjson::Reader reader_;
    rapidjson::MemoryStream stream_{nullptr, 0};
    std::span<const JsonPath::Step> steps_;
    std::string_view document_;
    Arena* arena_ = nullptr;
    std::vector<Container> open_;
    std::size_t token_end_ = 0;
    std::size_t next_step_ = 0;  ///< Of the value after the last key, or of the whole document.
};

template <class T>
T* copy_of_all(const std::vector<T>& items, Arena& arena) {
    T* copy = arena.make_array<T>(items.size());
    std::ranges::copy(items, copy);
    return copy;
}

}  // namespace

struct JsonEditor::Buffers {
    JsonSearch search;
    JsonPath whole{"$"};
    rapidjson::StringBuffer quoted;
    rapidjson::Writer<rapidjson::StringBuffer> writer;
};

JsonEditor::JsonEditor() : buffers_(std::make_unique<Buffers>()) {}
JsonEditor::~JsonEditor() = default;

JsonMatches* JsonEditor::find(const JsonPath& path, Value document, Arena& arena) {
    JsonSearch& search = buffers_->search;
    auto* matches = arena.make_array<JsonMatches>(1);
    matches->size = sizeof(rh_json_matches);
    matches->document = document.has_value() ? Value::text(arena.copy(text_of(document, arena))) : document;
    if (!document.has_value()) return matches;
    if (!search.run(path, matches->document.as_string(), arena)) {
        fail(Fault::Row, code::data, fmt::format("a value cannot be read as JSON, at byte {}", search.offset() + 1),
             "mend the value, or hide its column as a whole");
    }
    matches->count = static_cast<std::uint32_t>(search.values.size());
    matches->values = copy_of_all(search.values, arena);
    matches->places = copy_of_all(search.places, arena);
    return matches;
}

void JsonEditor::replace(JsonMatches& matches, std::size_t index, const rh_json_value& value, Arena& arena) {
    if (index >= matches.count || (value.text == nullptr && value.length != 0))
        fail(Fault::Row, code::misuse, "the exit replaces a JSON value that was not found, or by NULL",
             "mend the exit");
    std::string_view json = value.kind == RH_JSON_NULL ? "null"
                            : value.length == 0        ? ""
                                                       : std::string_view(value.text, value.length);
    if (value.kind == RH_JSON_STRING) {
        buffers_->quoted.Clear();
        buffers_->writer.Reset(buffers_->quoted);
        buffers_->writer.String(json.data(), value.length);
        json = {buffers_->quoted.GetString(), buffers_->quoted.GetSize()};
    } else if (!buffers_->search.run(buffers_->whole, json, arena) || buffers_->search.values[0].kind != value.kind) {
        fail(Fault::Row, code::data, "a replacement in a JSON document is not JSON of the kind that the exit says",
             "mend the exit, or the value");
    }
    matches.places[index].json = arena.copy(json);
}

Value JsonMatches::edited(Arena& arena) const {
    if (count == 0) return document;
    const std::string_view text = document.as_string();
    const std::span<const Place> all(places, count);
    std::size_t length = text.size();
    for (const Place& place : all) length = length - (place.end - place.begin) + place.json.size();
    char* const first = arena.allocate(length + 1);
    char* next = first;
    std::size_t copied = 0;
    for (const Place& place : all) {
        next += text.copy(next, place.begin - copied, copied);
        next += place.json.copy(next, place.json.size());
        copied = place.end;
    }
    next[text.copy(next, text.size() - copied, copied)] = '\0';
    return Value::text({first, length});
}

}  // namespace rh::exits
