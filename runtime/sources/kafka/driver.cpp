#include "sources/kafka/driver.hpp"

#include <fmt/core.h>

#include "config/read/read_source.hpp"
#include "support/text.hpp"

namespace rh {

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
    read_format(section, source);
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
#endif

const SourceDriver& kafka_driver() {
    static const kafka::Driver driver("kafka", "Kafka",
                                      {.is_partitioned = true, .decodes_records = true, .tells_keys = true});
    return driver;
}

}  // namespace rh
