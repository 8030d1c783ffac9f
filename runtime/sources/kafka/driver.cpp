#include "sources/kafka/driver.hpp"

#include <fmt/core.h>

#include "config/read/read_source.hpp"
#include "support/digits.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// Whether it is a name or an address, perhaps with a port.
bool is_host(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon != std::string_view::npos && !text.ends_with(']')) {
        if (whole_number<std::uint16_t>(text.substr(colon + 1)).value_or(0) == 0) return false;
        text = text.substr(0, colon);
    }
    if (text.size() > 2 && text.starts_with('[') && text.ends_with(']'))
        return lower(text).find_first_not_of("0123456789abcdef:", 1) == text.size() - 1;
    return !text.empty() && lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == text.npos;
}

/// No message quotes the URL until it is known to hold no password.
void read_registry_url(Section& section, kafka::RegistrySettings& registry) {
    std::string url;
    section.require("url", "http://localhost:8081");
    section.read("url", url);
    if (url.empty()) return;
    const std::size_t host = url.starts_with("https://") ? 8 : url.starts_with("http://") ? 7 : 0;
    registry.origin = url.substr(0, url.find('/', host));
    registry.path = url.substr(registry.origin.size());
    while (registry.path.ends_with('/')) registry.path.pop_back();
    if (url.find('@') != std::string::npos) {
        section.reader().error(section.at("url"), "the registry's `url` holds a user or a password",
                               "move them to `username` and `password`");
    } else if (host == 0 || !is_host(registry.origin.substr(host)) || url.find_first_of("?#, \t\r\n") != url.npos) {
        section.reader().error(section.at("url"), "the registry's `url` is not one http or https URL",
                               "write it as in `https://registry:8081`, with a path if it has one");
    } else if (!url.starts_with("https://")) {
        section.forbid({"ca_file", "cert_file", "key_file"}, "where the registry's `url` starts with https://");
    }
}

kafka::RegistrySettings read_registry(Reader& reader, const Node& node) {
    Section section(reader, node, "a schema registry");
    kafka::RegistrySettings registry{section.place()};
    read_registry_url(section, registry);
    section.read("username", registry.username);
    section.read("password", registry.password);
    section.read_path("ca_file", registry.ca_file);
    section.read_path("cert_file", registry.cert_file);
    section.read_path("key_file", registry.key_file);
    if (section.has("password")) section.require("username", "rowhook");
    if (section.has("cert_file")) section.require("key_file", "client.key");
    if (section.has("key_file")) section.require("cert_file", "client.pem");
    section.finish();
    return registry;
}

}  // namespace

void kafka::Driver::read(Section& section, const std::string& pipeline_name, SourceConfig& source) const {
    SourceSettings& own = source.settings.emplace<SourceSettings>(SourceSettings{source.place});
    Reader& reader = section.reader();
    section.require("brokers", "localhost:9092");
    section.require("topics", "[shop.public.orders]");
    std::vector<std::string> brokers;
    section.read("brokers", brokers);
    own.brokers = join(brokers, ",");
    section.read("topics", own.topics);
    for (const char* key : {"brokers", "topics"}) {
        const Node& list = section.at(key);
        if (section.has(key) && (list.is_null() || (list.is_list() && list.items().empty()))) {
            reader.error(list, fmt::format("`{}` is empty", key), "list at least one");
        }
    }
    own.group = "rowhook_" + pipeline_name;
    section.read("group", own.group);
    section.read_timeout("peer_timeout", own.peer_timeout);
    section.read_switch("start", "earliest", "latest", own.start_at_latest);
    section.read_switch("partitioned_by", "key", "table", own.is_partitioned_by_table);
    if (section.find("compacted") != nullptr) section.read("compacted", own.compacted.emplace());
    read_format(section, source);
    if (const Node* registry = section.find("registry")) own.registry = read_registry(reader, *registry);
    if (const Node* options = section.find("options")) {
        for (const Node& entry : reader.entries(*options)) {
            own.options.emplace_back(entry.key, reader.any_text(entry).value_or(""));
        }
    }
}

#ifndef ROWHOOK_WITH_KAFKA
std::unique_ptr<Source> kafka::Driver::open(const PipelineConfig& pipeline, const Limits&, Catalog&, bool) const {
    fail_usage(pipeline.source->place, "this build of rowhook has no Kafka source",
               "install librdkafka-dev and build it again");
}

FoundTables kafka::Driver::check(const PipelineConfig&, const Bookmarks&, Catalog&, Problems&) const {
    return std::nullopt;
}

void kafka::Driver::check_records(const PipelineConfig&, const Limits&, const Bookmarks&, Catalog&, Problems&) const {}
#endif

const SourceDriver& kafka_driver() {
    static const kafka::Driver driver("kafka", "Kafka",
                                      {.is_partitioned = true, .decodes_records = true, .tells_keys = true});
    return driver;
}

}  // namespace rh
