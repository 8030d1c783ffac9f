#include "sources/postgres/driver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/read/section.hpp"
#include "config/yaml/yaml.hpp"
#include "schema/catalog.hpp"
#include "sources/postgres/bookmarks.hpp"
#include "support/text.hpp"

namespace rh::postgres {
namespace {

constexpr std::size_t longest_slot = 63;

bool is_slot_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

}  // namespace

std::string default_slot(const std::string& pipeline_name) {
    std::string slot = ("rowhook_" + lower(pipeline_name)).substr(0, longest_slot);
    std::replace_if(
        slot.begin(), slot.end(), [](char c) { return !is_slot_character(c); }, '_');
    return slot;
}

void Driver::read(Section& section, const std::string& pipeline_name, SourceConfig& source) const {
    auto& own = source.settings.emplace<SourceSettings>(SourceSettings{source.place, source.scope == Scope::Card});
    source.has_schemas = true;
    section.require("url", "postgresql://user@host/database");
    section.require("publication", "shop");
    section.read("url", own.url);
    section.read_timeout("peer_timeout", own.peer_timeout);
    section.read("publication", own.publication);
    own.slot = default_slot(pipeline_name);
    section.read("slot", own.slot);
    if (own.slot.size() > longest_slot || !std::all_of(own.slot.begin(), own.slot.end(), is_slot_character)) {
        section.reader().refuse(section.at("slot"), "at most 63 lower-case letters, digits and underscores");
    }
    section.read("initial_refresh", own.initial_refresh);
    section.read("existing", own.existing);
}

void Driver::check_pair(const SourceConfig& earlier, const SourceConfig& later, Problems& problems) const {
    const auto& a = std::any_cast<const SourceSettings&>(earlier.settings);
    const auto& b = std::any_cast<const SourceSettings&>(later.settings);
    if (a.url.empty() || a.url != b.url || a.slot != b.slot) return;
    add_problem(problems.errors, b.place, fmt::format("the slot {} is also read at {}", shown(b.slot), a.place),
                "set another `slot`: each change of a slot reaches only one reader");
}

std::string Driver::describe_bookmark(const Bookmark& bookmark) const {
    return fmt::format("LSN {:X}/{:X}", position_of(bookmark) >> 32, position_of(bookmark) & 0xFFFFFFFF);
}

#ifndef ROWHOOK_WITH_POSTGRES
[[noreturn]] static void refuse(const std::string& place) {
    fail_usage(place, "this build of rowhook has no PostgreSQL source", "install libpq-dev and build it again");
}
[[noreturn]] static void refuse(const PipelineConfig& of) {
    refuse(of.source->place);
}

// clang-format off
std::optional<SourceSurvey> Driver::survey(const PipelineConfig& of, const TargetTables&) const { refuse(of); }
std::optional<TableIdentity> Driver::identity_of(const Bookmark&) const { return std::nullopt; }
SchemaReview Driver::review(const PipelineConfig& of, const TargetTables&) const { refuse(of); }
Bookmark Driver::revise(const Bookmark&, const TableIdentity&, Revision) const { refuse(std::string()); }
Value Driver::fill_of(const ColumnIdentity&, Arena&) const { refuse(std::string()); }
std::vector<std::string> Driver::left_out(const PipelineConfig& of, const TargetTables&) const { refuse(of); }
SourceOutline Driver::outline(const std::string&, const std::string&) const { refuse(std::string()); }
FoundTables Driver::check(const PipelineConfig& of, const Bookmarks&, Catalog&, Problems&) const { refuse(of); }
std::unique_ptr<Source> Driver::open(const PipelineConfig& of, const Limits&, Catalog&, bool) const { refuse(of); }
std::unique_ptr<Source> Driver::pin(const PipelineConfig& of, const Limits&, Catalog&) const { refuse(of); }
void Driver::prepare_refresh(const PipelineConfig& of) const { refuse(of); }
RefreshTables Driver::open_refresh(const Limits&, Catalog& of, const TableChoice&) const { refuse(of.pipeline()); }
std::string Driver::drop(const PipelineConfig& of) const { refuse(of); }
std::optional<LoadProgress> Driver::load_progress(const Bookmark&) const { return std::nullopt; }
// clang-format on
#endif

}  // namespace rh::postgres

namespace rh {

const SourceDriver& postgres_source_driver() {
    static const postgres::Driver driver(
        "postgres", "PostgreSQL",
        {.tells_keys = true, .can_load = true, .can_fetch = true, .why_no_rows = "the publication has no such table"});
    return driver;
}

}  // namespace rh
