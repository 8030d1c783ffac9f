#include <algorithm>

#include "apply/route.hpp"
#include "apply/table_setup.hpp"

namespace rh {
namespace {

constexpr std::uint32_t changes_to_warm_up = 64;

bool any_policy_goes_on(const TableConfig& entry) {
    return entry.on_error != OnError::Stop || entry.on_absent == OnAbsent::Fetch ||
           std::any_of(entry.exits.begin(), entry.exits.end(), [](const ExitConfig& exit) {
               return exit.on_error.value_or(OnError::Stop) != OnError::Stop || !exit.on_code.empty();
           });
}

/// The source columns by which changes to one row are kept in order.
std::vector<std::size_t> ordering_key(const TableConfig& entry, const Table& source, const ImageMapper& images) {
    std::vector<std::size_t> key;
    const bool target_key_names_source_row = entry.mapping != MappingKind::Summarize;
    if (target_key_names_source_row) {
        for (const ImageMapper::Copy& copy : images.key_copies()) key.push_back(copy.from);
    }
    if (key.empty()) {
        for (const std::string& name : source.key) key.push_back(source.find(name).value());
    }
    return key;
}

}  // namespace

Route::Route(Runtime& runtime, const MapConfig& map, Card& card, NestedMaps& nested, const SourceTable& source,
             Summary& summary)
    : runtime_(runtime),
      map_(map),
      entry_(map.tables[source.entry]),
      card_(card),
      target_name_(rh::target_name(entry_, source)),
      summary_index_(summary.index_of(source.qualified_name(), target_name_, card.config().name)),
      can_go_on_(any_policy_goes_on(entry_)),
      is_watched_(runtime.options.probe != nullptr || runtime.options.watcher != nullptr),
      warm_up_(entry_.apply ? 0 : changes_to_warm_up),
      services_(runtime, card, nested, call_) {
    call_.services = &services_;
    Watcher* const watcher = runtime.options.watcher;
    for (const ExitConfig& exit : entry_.exits)
        meters_.push_back(watcher != nullptr ? watcher->meter(map, source.qualified_name(), exit) : nullptr);
}

const TableFacts* Route::facts() const {
    return layouts_.back().existing ? &*layouts_.back().existing : nullptr;
}

void Route::fit(const SourceTable& source) {
    drop_previews();
    const Layout* previous = layouts_.empty() ? nullptr : &layouts_.back();
    const Layout& layout = layouts_.emplace_back(runtime_, map_, source, card_.target(), exits_, previous);
    const Table& final = layout.shape.final;
    set_up_tables(layout);
    list_steps();

    images_ = &*layout.images;
    mapping_.reset();
    const ModeChoice choice = choose_mode(map_, entry_, layout, exits_, card_.traits());
    queues_ = choice.queues && !has_needed_answers_;
    table_ = card_.target().open_table(final);
    if (queues_) {
        const Table keyed{.name = final.name,
                          .columns = final.columns,
                          .key = has_one_row_a_key(entry_.mapping) ? final.key : std::vector<std::string>()};
        table_ = std::make_unique<QueuedTable>(card_.queue(), std::move(table_), keyed, facts_of(layout), choice.mode);
    }
    const Sharing sharing = sharing_with(entry_, entries_sharing(runtime_.config, map_, entry_, target_name_));
    mapping_ = make_mapping({entry_, layout.shape, *images_, *table_, *this, sharing});
    write_is_atomic_ = mapping_->is_atomic() && !card_.traits().refusal_spoils_transaction;
    claims_.emplace(source, target_name_, ordering_key(entry_, source, *images_));

    final_.resize(final.columns.size());
    old_final_.resize(final.columns.size());
    call_.target = &final;
    source_ = &source;
    ddl_undone_ = card_.ddl_undone();
}

void Route::set_up_tables(const Layout& layout) {
    Target& target = card_.target();
    Table wanted = layout.shape.final;
    if (!has_one_row_a_key(entry_.mapping)) wanted.key.clear();
    create_or_extend(card_, wanted, layout.existing);
    for (const std::size_t index : layout.shape.widened) widen(card_, wanted.name, wanted.columns[index]);
    services_.declare(wanted);

    for (const std::unique_ptr<Exit>& exit : exits_) {
        for (const Table& table : exit->tables()) {
            create_or_extend(card_, table, target.describe(table.name));
            services_.declare(table);
        }
    }
    if (entry_.conflict.kind != ConflictRule::Kind::None) {
        const Table conflicts = store::ConflictTable::definition();
        create_or_extend(card_, conflicts, target.describe(conflicts.name));
        conflicts_.emplace(target, map_);
    }
}

void Route::list_steps() {
    steps_ = {};
    for (std::size_t index = 0; index < exits_.size(); ++index) {
        const ExitConfig& config = entry_.exits[index];
        const Step step{exits_[index].get(), index, config.kind == ExitKind::Classic};
        works_ahead_ = works_ahead_ || step.exit->works_ahead();
        for (std::size_t code = 1; code <= point_count; ++code) {
            const auto point = static_cast<Point>(code);
            if ((step.exit->points() & bit_of(point)) == 0) continue;
            steps_[0][code].push_back(step);
            if (!config.bypass_refresh || point >= Point::BeforeRefresh) steps_[1][code].push_back(step);
        }
    }
}

}  // namespace rh
