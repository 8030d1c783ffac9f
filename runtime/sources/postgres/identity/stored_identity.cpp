#include "sources/postgres/identity/stored_identity.hpp"

#include <concepts>
#include <type_traits>
#include <vector>

#include "formats/json/json.hpp"
#include "sources/postgres/bookmarks.hpp"
#include "support/json_writer.hpp"

namespace rh::postgres {
namespace {

template <class Record, class Plain>
concept RecordOf = std::same_as<std::remove_const_t<Record>, Plain>;

// These names and the numbers of the enumerations are the stored format.
void each_field(RecordOf<EnumLabel> auto& label, auto visit) {
    visit("id", label.id);
    visit("name", label.name);
}

void each_field(RecordOf<ColumnIdentity> auto& column, auto visit) {
    visit("number", column.number);
    visit("name", column.name);
    visit("former_names", column.former_names);
    visit("state", column.state);
    visit("type", column.type);
    visit("type_id", column.type_id);
    visit("type_version", column.type_version);
    visit("labels", column.labels);
    visit("version", column.version);
    visit("required", column.is_required);
    visit("has_fill", column.has_fill);
    visit("retyped", column.was_retyped);
    visit("made_required", column.was_made_required);
}

void each_field(RecordOf<MemberIdentity> auto& member, auto visit) {
    visit("id", member.id);
    visit("schema", member.schema);
    visit("name", member.name);
    visit("bounds", member.bounds);
    visit("divided_by", member.divided_by);
    visit("key", member.key);
    visit("file", member.file);
    visit("version", member.version);
    visit("attached_by", member.attached_by);
    visit("listing", member.listing);
    visit("reordered", member.is_reordered);
    visit("rewritten_by", member.rewritten_by);
    visit("has_left", member.has_left);
    visit("since", member.since);
}

void each_field(RecordOf<TableIdentity> auto& table, auto visit) {
    visit("into", table.into);
    visit("target", table.target);
    visit("id", table.id);
    visit("schema", table.schema);
    visit("name", table.name);
    visit("known_schema", table.known_schema);
    visit("known_name", table.known_name);
    visit("former_names", table.former_names);
    visit("protected", table.is_named_to_protect);
    visit("columns", table.columns);
    visit("highest_number", table.highest_number);
    visit("key", table.key);
    visit("replaces_key", table.replaces_key);
    visit("members", table.members);
    visit("publishing", table.publishing);
    visit("left_out", table.left_out);
    visit("doubt", table.doubt);
    visit("reason", table.reason);
    visit("due", table.due);
    visit("known_from", table.known_from);
    visit("accepted_to", table.accepted_to);
    visit("has_archive", table.has_archive);
    visit("must_reload", table.must_reload);
}

/// A field that has its default is left out.
template <class Item>
std::string written(const Item& item) {
    if constexpr (std::same_as<Item, std::string>) {
        return json_string(item);
    } else if constexpr (std::integral<Item> || std::is_enum_v<Item>) {
        return std::to_string(static_cast<std::uint64_t>(item));
    } else if constexpr (requires { item.begin(); }) {
        std::vector<std::string> items;
        for (const auto& each : item) items.push_back(written(each));
        return json_array(items);
    } else {
        JsonObject object;
        each_field(item, [&]<class Field>(const char* key, const Field& field) {
            if (field != Field()) object.add_json(key, written(field));
        });
        return object.str();
    }
}

template <class Item>
void read_into(Item& item, const Json& json) {
    if constexpr (std::same_as<Item, std::string>) {
        item = json.scalar();
    } else if constexpr (std::integral<Item> || std::is_enum_v<Item>) {
        item = static_cast<Item>(json.number<std::uint64_t>());
    } else if constexpr (requires { item.begin(); }) {
        for (const Json& each : json) read_into(item.emplace_back(), each);
    } else {
        each_field(item, [&](const char* key, auto& field) { read_into(field, json[key]); });
    }
}

}  // namespace

std::string identity_line(const TableIdentity& identity) {
    return "\n" + written(identity);
}

std::optional<TableIdentity> identity_in(const Bookmark& bookmark) {
    const std::size_t line = bookmark.state.find('\n');
    if (line == std::string::npos) return std::nullopt;
    constexpr std::size_t most_nesting = 16;
    thread_local JsonParser parser(most_nesting);
    const Json* const json = parser.parse_copy(std::string_view(bookmark.state).substr(line + 1));
    if (json == nullptr) fail_damaged(bookmark);
    TableIdentity identity{.part = bookmark.part};
    read_into(identity, *json);
    return identity;
}

}  // namespace rh::postgres
