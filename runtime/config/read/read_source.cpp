#include "config/read/read_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/yaml/yaml.hpp"
#include "ports/source_driver.hpp"
#include "ports/target_driver.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// The other keys depend on the type, so without one they cannot be judged.
template <class Driver>
const Driver* read_type(Reader& reader, const Node& node, const std::string& what,
                        const std::vector<const Driver*>& drivers) {
    const Section section(reader, node, what);
    std::vector<std::string_view> names;
    for (const Driver* driver : drivers) names.emplace_back(driver->name);
    if (const Node* type = node.find("type")) {
        if (const std::optional<std::size_t> index = reader.choice(*type, names)) return drivers[*index];
    } else if (node.is_map() || node.is_null()) {
        reader.error(node, what + " needs `type`",
                     "add one of: " + join(std::vector<std::string>(names.begin(), names.end())));
    }
    return nullptr;
}

void read_table_names(Section& section, SourceConfig& source) {
    const Node* const table = section.find("table");
    if (table == nullptr) return;
    Reader& reader = section.reader();
    if (!table->is_map() || !source.driver->traits.is_partitioned) return section.read("table", source.table);
    std::vector<std::string> topics;
    section.read("topics", topics);
    for (const Node& entry : reader.entries(*table)) {
        if (std::ranges::find(topics, entry.key) == topics.end()) {
            reader.error(entry, fmt::format("`table` names the topic {}, which `topics` lacks", shown(entry.key)),
                         "write each entry as TOPIC: schema.table");
        }
        source.topic_tables[entry.key] = reader.text(entry).value_or("");
    }
}

}  // namespace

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
    read_table_names(section, source);
}

std::optional<SourceConfig> read_source(Reader& reader, const Node& node, const std::string& pipeline_name) {
    const SourceDriver* driver = read_type(reader, node, "a source", reader.drivers().sources);
    if (driver == nullptr) return std::nullopt;
    Section section(reader, node, fmt::format("a {} source", driver->name));
    section.find("type");
    SourceConfig source{section.place(), driver, {}, driver->traits.has_end ? Scope::Map : Scope::Burst};
    section.read("scope", source.scope);
    if (section.find("drop_resent") != nullptr) section.read("drop_resent", source.drop_resent.emplace());
    driver->read(section, pipeline_name, source);
    if (!driver->traits.has_end && source.scope == Scope::Card) {
        reader.warn(section.at("scope"),
                    "with `scope: card` a burst is acknowledged as soon as it is read, so a failure can lose it",
                    "use `scope: burst` unless that loss is acceptable");
    }
    section.finish();
    return source;
}

TargetConfig read_target(Reader& reader, const Node& node) {
    TargetConfig target{.place = reader.place(node)};
    target.driver = read_type(reader, node, "a target", reader.drivers().targets);
    if (target.driver == nullptr) return target;
    target.type = target.driver->family;
    Section section(reader, node, fmt::format("a {} target", target.driver->name));
    section.find("type");
    if (target.driver->is_local_file) {
        target.path = read_path(section, "shop.db", ":memory:");
    } else {
        section.require("url", fmt::format("{}://user@host/database", target.driver->name));
        section.read("url", target.url);
        section.read_timeout("peer_timeout", target.peer_timeout);
    }
    section.read("scope", target.scope);
    section.read_switch("on_failure", "rollback", "commit", target.commit_on_failure);
    section.read("lock_timeout", target.lock_timeout);
    section.read("name_case", target.name_case);
    section.read("triggers", target.triggers);
    section.finish();
    return target;
}

std::optional<TargetConfig> target_at(const DriverList& drivers, const std::string& url, const std::string& place) {
    for (const TargetDriver* driver : drivers.targets) {
        for (const std::string& scheme : driver->url_schemes) {
            if (!url.starts_with(scheme)) continue;
            TargetConfig target{.place = place, .driver = driver, .type = driver->family};
            if (driver->is_local_file) {
                target.path = url.substr(scheme.size() + (url.starts_with(scheme + "//") ? 2 : 0));
            } else {
                target.url = url;
            }
            return target;
        }
    }
    return std::nullopt;
}

}  // namespace rh
