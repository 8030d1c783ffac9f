#include <algorithm>

#include "apply/row/table_applier.hpp"
#include "apply/row/table_setup.hpp"

namespace rh {
namespace {

constexpr std::uint32_t changes_to_warm_up = 64;

bool any_policy_goes_on(const TableRule& rule) {
    return rule.on_error != OnError::Stop || rule.on_absent == OnAbsent::Fetch ||
           std::any_of(rule.exits.begin(), rule.exits.end(), [](const ExitConfig& exit) {
               return exit.on_error.value_or(OnError::Stop) != OnError::Stop || !exit.on_code.empty();
           });
}

/// The source columns by which changes to one row are kept in order.
std::vector<std::size_t> ordering_key(const TableRule& rule, const Table& source, const ImageMapper& images) {
    std::vector<std::size_t> key;
    const bool target_key_names_source_row = rule.mapping != MappingKind::Summarize;
    if (target_key_names_source_row) {
        for (const ImageMapper::Copy& copy : images.key_copies()) key.push_back(copy.from);
    }
    if (key.empty()) {
        for (const std::string& name : source.key) key.push_back(source.find(name).value());
    }
    return key;
}

}  // namespace

TableApplier::TableApplier(Runtime& runtime, const PipelineConfig& pipeline, TargetTransaction& target,
                           NestedMaps& nested, const SourceTable& source, Summary& summary)
    : runtime_(runtime),
      pipeline_(pipeline),
      rule_(pipeline.tables[source.rule]),
      target_(target),
      target_name_(rh::target_name(rule_, source)),
      summary_index_(summary.index_of(source.qualified_name(), target_name_, target.config().name)),
      can_go_on_(any_policy_goes_on(rule_)),
      is_watched_(runtime.options.tracer != nullptr || runtime.options.observer != nullptr),
      warm_up_(rule_.apply ? 0 : changes_to_warm_up),
      services_(runtime, target, nested, call_) {
    call_.services = &services_;
    BurstObserver* const observer = runtime.options.observer;
    for (const ExitConfig& exit : rule_.exits)
        meters_.push_back(observer != nullptr ? observer->meter(pipeline, source.qualified_name(), exit) : nullptr);
}

const TableFacts* TableApplier::facts() const {
    return layouts_.back().existing ? &*layouts_.back().existing : nullptr;
}

void TableApplier::fit(const SourceTable& source) {
    drop_previews();
    const TablePlan* previous = layouts_.empty() ? nullptr : &layouts_.back();
    const TablePlan& layout =
        layouts_.emplace_back(runtime_, pipeline_, source, target_.connection(), exits_, previous);
    const Table& final = layout.shape.final;
    set_up_tables(layout);
    list_steps();

    images_ = &*layout.images;
    mapping_.reset();
    const ModeChoice choice = choose_mode(pipeline_, rule_, layout, exits_, target_.traits());
    queues_ = choice.queues && !has_needed_answers_;
    table_ = target_.connection().open_table(final);
    if (queues_) {
        const Table keyed{.name = final.name,
                          .columns = final.columns,
                          .key = has_one_row_a_key(rule_.mapping) ? final.key : std::vector<std::string>()};
        table_ =
            std::make_unique<QueuedTable>(target_.queue(), std::move(table_), keyed, facts_of(layout), choice.mode);
    }
    const Sharing sharing = sharing_with(rule_, rules_sharing(runtime_.config, pipeline_, rule_, target_name_));
    mapping_ = make_mapping({rule_, layout.shape, *images_, *table_, *this, sharing});
    write_is_atomic_ = mapping_->is_atomic() && !target_.traits().refusal_aborts_transaction;
    held_key_maker_.emplace(source, target_name_, ordering_key(rule_, source, *images_));

    final_.resize(final.columns.size());
    old_final_.resize(final.columns.size());
    call_.target = &final;
    source_ = &source;
    ddl_undone_ = target_.ddl_undone();
}

void TableApplier::set_up_tables(const TablePlan& layout) {
    Target& connection = target_.connection();
    Table wanted = layout.shape.final;
    if (!has_one_row_a_key(rule_.mapping)) wanted.key.clear();
    create_or_extend(target_, wanted, layout.existing);
    for (const std::size_t index : layout.shape.widened) widen(target_, wanted.name, wanted.columns[index]);
    services_.declare(wanted);

    for (const std::unique_ptr<Exit>& exit : exits_) {
        for (const Table& table : exit->tables()) {
            create_or_extend(target_, table, connection.describe(table.name));
            services_.declare(table);
        }
    }
    if (rule_.conflict.kind != ConflictRule::Kind::None) {
        const Table conflicts = state::ConflictTable::definition();
        create_or_extend(target_, conflicts, connection.describe(conflicts.name));
        conflicts_.emplace(connection, pipeline_);
    }
}

void TableApplier::list_steps() {
    steps_ = {};
    for (std::size_t index = 0; index < exits_.size(); ++index) {
        const ExitConfig& config = rule_.exits[index];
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
