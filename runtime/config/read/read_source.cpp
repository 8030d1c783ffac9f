#include "config/read/read_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/read/section.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

constexpr std::size_t longest_slot = 63;

bool is_slot_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

std::string default_slot(const std::string& pipeline_name) {
    std::string slot = ("rowhook_" + lower(pipeline_name)).substr(0, longest_slot);
    std::replace_if(
        slot.begin(), slot.end(), [](char c) { return !is_slot_character(c); }, '_');
    return slot;
}

/// The other keys depend on the type, so without one they cannot be judged.
template <class Kind>
std::optional<Kind> read_type(Reader& reader, const Node& node, const std::string& what) {
    const Section section(reader, node, what);
    if (const Node* type = node.find("type")) return reader.word<Kind>(*type);
    if (node.is_map() || node.is_null()) {
        const Words words = words_of(Kind{});
        reader.error(node, what + " needs `type`",
                     "add one of: " + join(std::vector<std::string>(words.begin(), words.end())));
    }
    return std::nullopt;
}

/// `special` is a name that is no file, and stays as it is.
std::string read_path(Section& section, std::string_view example, std::string_view special) {
    std::string path;
    section.require("path", example);
    section.read("path", path);
    return path.empty() || path == special ? path : section.reader().absolute(path);
}

void read_format(Section& section, SourceConfig& source) {
    section.read("format", source.format);
    section.read("unavailable_value", source.unavailable_value);
    section.read_word("date_order", {"dmy", "mdy"}, source.date_order);
}

void read_files(Section& section, SourceConfig& source) {
    Reader& reader = section.reader();
    const bool is_spool = source.kind == SourceKind::Spool;
    source.path = is_spool ? read_path(section, "inbox", "") : read_path(section, "changes.jsonl", "-");
    if (is_spool) section.read("pattern", source.pattern);
    read_format(section, source);
    const bool action_is_known = section.read("on_success", source.on_success) || !section.has("on_success");
    section.read_path("to", source.move_to);
    if (source.on_success == OnSuccess::Move) {
        section.require("to", "done");
    } else if (action_is_known) {
        section.forbid({"to"}, "with `on_success: move`");
    }
    if (source.path == "-" && source.on_success != OnSuccess::Keep) {
        reader.error(section.at("on_success"), "standard input cannot be deleted or moved", "remove `on_success`");
    }
    if (is_spool && !source.move_to.empty() &&
        reader.absolute(source.move_to + "/") == reader.absolute(source.path + "/")) {
        reader.error(section.at("to"), "`to` is the spool's own folder", "name another folder");
    }
    if (source.scope != Scope::Map) {
        reader.error(section.at("scope"),
                     fmt::format("a {} source cannot have `scope: {}`, since half a file cannot be deleted or moved",
                                 name_of(source.kind), name_of(source.scope)),
                     "remove it; the target's `scope` says when rows are committed");
    }
}

void read_postgres(Section& section, const std::string& pipeline_name, SourceConfig& source) {
    section.require("url", "postgresql://user@host/database");
    section.require("publication", "shop");
    section.read("url", source.url);
    section.read("publication", source.publication);
    source.slot = default_slot(pipeline_name);
    section.read("slot", source.slot);
    if (source.slot.size() > longest_slot || !std::all_of(source.slot.begin(), source.slot.end(), is_slot_character)) {
        section.reader().refuse(section.at("slot"), "at most 63 lower-case letters, digits and underscores");
    }
    section.read("initial_refresh", source.initial_refresh);
    section.read("existing", source.existing);
}

void read_kafka(Section& section, const std::string& pipeline_name, SourceConfig& source) {
    Reader& reader = section.reader();
    section.require("brokers", "localhost:9092");
    section.require("topics", "[shop.public.orders]");
    std::vector<std::string> brokers;
    section.read("brokers", brokers);
    source.brokers = join(brokers, ",");
    section.read("topics", source.topics);
    for (const char* key : {"brokers", "topics"}) {
        const Node& list = section.at(key);
        if (section.has(key) && (list.is_null() || (list.is_list() && list.items().empty()))) {
            reader.error(list, fmt::format("`{}` is empty", key), "list at least one");
        }
    }
    source.group = "rowhook_" + pipeline_name;
    section.read("group", source.group);
    section.read_switch("start", "earliest", "latest", source.start_at_latest);
    read_format(section, source);
    if (const Node* options = section.find("options")) {
        for (const Node& entry : reader.entries(*options)) {
            source.options.emplace_back(entry.key, reader.any_text(entry).value_or(""));
        }
    }
}

}  // namespace

std::optional<SourceConfig> read_source(Reader& reader, const Node& node, const std::string& pipeline_name) {
    const std::optional<SourceKind> kind = read_type<SourceKind>(reader, node, "a source");
    if (!kind) return std::nullopt;
    Section section(reader, node, fmt::format("a {} source", name_of(*kind)));
    section.find("type");
    const bool is_stream = kind == SourceKind::Postgres || kind == SourceKind::Kafka;
    SourceConfig source{.place = section.place(), .kind = *kind, .scope = is_stream ? Scope::Burst : Scope::Map};
    section.read("scope", source.scope);
    section.read("drop_resent", source.drop_resent);
    if (kind == SourceKind::Postgres) read_postgres(section, pipeline_name, source);
    if (kind == SourceKind::Kafka) read_kafka(section, pipeline_name, source);
    if (!is_stream) read_files(section, source);
    if (is_stream && source.scope == Scope::Card) {
        reader.warn(section.at("scope"),
                    "with `scope: card` a burst is acknowledged as soon as it is read, so a failure can lose it",
                    "use `scope: burst` unless that loss is acceptable");
    }
    section.finish();
    return source;
}

TargetConfig read_target(Reader& reader, const Node& node) {
    TargetConfig target{.place = reader.place(node)};
    const std::optional<TargetKind> kind = read_type<TargetKind>(reader, node, "a target");
    if (!kind) return target;
    target.kind = *kind;
    Section section(reader, node, fmt::format("a {} target", name_of(*kind)));
    section.find("type");
    if (kind == TargetKind::Sqlite) {
        target.path = read_path(section, "shop.db", ":memory:");
    } else {
        section.require("url", fmt::format("{}://user@host/database", name_of(*kind)));
        section.read("url", target.url);
    }
    section.read("scope", target.scope);
    section.read_switch("on_failure", "rollback", "commit", target.commit_on_failure);
    section.read("lock_timeout", target.lock_timeout);
    section.finish();
    return target;
}

}  // namespace rh
