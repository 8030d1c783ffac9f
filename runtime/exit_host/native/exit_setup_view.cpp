#include "exit_host/native/exit_setup_view.hpp"

#include <fmt/core.h>
#include <rowhook/exit.h>

#include <algorithm>
#include <functional>

#include "exit_host/toolkit/toolkit.hpp"
#include "model/types/conform.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh::exits {
namespace {

static_assert(static_cast<int>(MappingKind::ConsolidateMany) == RH_MAPPING_CONSOLIDATE_MANY);
static_assert(static_cast<int>(Delivery::Refresh) == RH_REFRESH);
static_assert(static_cast<int>(WriteKind::DeleteIfPresent) == RH_WRITE_DELETE_IF_PRESENT);
static_assert(static_cast<int>(WriteKind::Add) == RH_WRITE_ADD);
static_assert(static_cast<int>(ConflictKind::Differs) == RH_CONFLICT_DIFFERS);
static_assert(static_cast<int>(Param::Kind::Map) == RH_PARAM_MAP);

const char* target_type_of(const ExitSetup& setup) {
    const auto& targets = setup.pipeline.targets;
    return setup.rule.into < targets.size() ? targets[setup.rule.into].type.c_str() : "";
}

bool is_blank(const char* text) {
    return text == nullptr || *text == '\0';
}

Column column_from(const rh_column_spec& spec) {
    if (is_blank(spec.name) || is_blank(spec.type)) fail_misuse("it declares a column with no name or no type");
    const std::optional<Type> type = parse_type(spec.type);
    if (!type) fail_misuse(fmt::format("it declares the column {} as {}, which is not a type", spec.name, spec.type));
    return {.name = spec.name, .type = *type, .nullable = (spec.flags & RH_COLUMN_NOT_NULL) == 0};
}

std::vector<std::string> names_from(std::span<const char* const> names, const char* what) {
    if (std::ranges::any_of(names, is_blank)) fail_misuse(fmt::format("it declares {} with no name", what));
    return {names.begin(), names.end()};
}

Value constant_of(const ColumnRule& column_rule, const Column& column, Arena& arena) {
    if (!column_rule.constant) return Value::null();
    const Value text = Value::text(arena.copy(*column_rule.constant));
    try {
        return conform(text, column, arena);
    } catch (const Error&) {
        return text;  // The mapping refuses the configuration next.
    }
}

std::span<const rh_field> constants_of(const ExitSetup& setup, const rh_table& shown, Arena& arena) {
    auto* const fields = arena.make_array<rh_field>(setup.rule.columns.size());
    std::size_t count = 0;
    for (const ColumnRule& column_rule : setup.rule.columns) {
        const std::optional<std::size_t> index = setup.target.find(column_rule.target);
        if (column_rule.kind != ColumnRule::Kind::Constant || !index) continue;
        fields[count++] = {shown.columns[*index]->name,
                           view_of(constant_of(column_rule, setup.target.columns[*index], arena))};
    }
    return {fields, count};
}

const rh_unique_index* unique_indexes_of(const ExitSetup& setup, Arena& arena) {
    auto* const indexes = arena.make_array<rh_unique_index>(setup.unique_indexes.size());
    rh_unique_index* next = indexes;
    for (const std::vector<std::string>& names : setup.unique_indexes) {
        auto* const columns = arena.make_array<std::uint32_t>(names.size());
        std::uint32_t count = 0;
        for (const std::string& name : names) {
            // Some targets ignore case, and the final table has the source's spelling.
            std::optional<std::size_t> index = setup.target.find(name);
            for (std::size_t at = 0; !index && at < setup.target.columns.size(); ++at) {
                if (equal_ignoring_case(setup.target.columns[at].name, name)) index = at;
            }
            if (index) columns[count++] = static_cast<std::uint32_t>(*index);
        }
        *next++ = {columns, count};
    }
    return indexes;
}

/// An exit that names its columns after the target's has a table that must follow the target's renames.
void inherit_former_names(Table& declared, const Table& target) {
    for (Column& column : declared.columns) {
        const std::optional<std::size_t> index = target.find(column.name);
        if (!index || target.columns[*index].name != column.name) continue;
        for (const std::string& former : target.columns[*index].former_names) {
            if (!declared.find(former)) column.former_names.push_back(former);
        }
    }
}

}  // namespace

void (*log_sink)(std::int32_t, std::string_view) = write_log;

void write_log(std::int32_t level, std::string_view line) {
    (level == RH_LOG_ERROR ? log::error : level == RH_LOG_WARNING ? log::warning : log::info)(line);
}

void fail_misuse(std::string cause, std::string advice) {
    fail(Fault::Row, code::misuse, std::move(cause), std::move(advice));
}

ExitSetupView::ExitSetupView(const ExitConfig& config, const ExitSetup& setup, std::uint32_t revision)
    : rh_setup(),
      config_(config),
      revision_(revision),
      routes_(setup.rule.routes),
      label_(fmt::format("subscription {}, table {}, exit {}", setup.pipeline.name, setup.source.qualified_name(),
                         config.name)),
      target_(&setup.target),
      sources_(revision < first_revision_with_former_names ? &config : nullptr),
      targets_(revision < first_revision_with_former_names ? &config : nullptr) {
    const std::span<const rh_field> fields = constants_of(setup, *targets_.of(setup.target), arena_);
    static_cast<rh_setup&>(*this) = {.size = sizeof(rh_setup),
                                     .mapping = static_cast<std::int32_t>(setup.rule.mapping),
                                     .host = &host_functions,
                                     .name = arena_.copy(config.name).data(),
                                     .subscription = arena_.copy(setup.pipeline.name).data(),
                                     .source_id = arena_.copy(setup.pipeline.source_id).data(),
                                     .target_type = target_type_of(setup),
                                     .params = view_of(config.params, arena_),
                                     .source = sources_.of(setup.source),
                                     .final = targets_.of(setup.target),
                                     .constants = fields.data(),
                                     .constant_count = static_cast<std::uint32_t>(fields.size()),
                                     .unique_indexes = unique_indexes_of(setup, arena_),
                                     .unique_index_count = static_cast<std::uint32_t>(setup.unique_indexes.size())};
    warn_of_old_names(setup.source);
}

ExitSetupView::~ExitSetupView() = default;

Toolkit& ExitSetupView::toolkit() {
    if (!toolkit_) toolkit_ = std::make_unique<Toolkit>();
    return *toolkit_;
}

void ExitSetupView::warn_of_old_names(const Table& table) const {
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        if (table.columns[i].name == source->columns[i]->name) continue;
        log_sink(RH_LOG_WARNING,
                 fmt::format("{}: it was built with older headers, so it sees the column {} as {}; rebuild it if it "
                             "uses another name, or puts the name into SQL",
                             label_, table.columns[i].name, source->columns[i]->name));
    }
}

void ExitSetupView::finish_setup() {
    target_ = nullptr;
    if (!refusal_) return;
    fail_usage(config_.place, fmt::format("exit {} refuses the table {}: {}", config_.name, source->name, *refusal_),
               "mend the exit's `params`, or the exit");
}

void ExitSetupView::refuse(std::string_view message) {
    if (!refusal_) refusal_ = message;
}

void ExitSetupView::require_setup() const {
    if (target_ == nullptr) fail_misuse("columns and tables can be declared only while the exit is created");
}

std::int32_t ExitSetupView::add_column(const rh_column_spec& spec) {
    require_setup();
    Column column = column_from(spec);
    if (const auto index = target_->find(column.name)) {
        widen(target_->columns[*index], column.type);
        return static_cast<std::int32_t>(*index);
    }
    target_->columns.push_back(std::move(column));
    final = targets_.of(*target_);
    return static_cast<std::int32_t>(target_->columns.size() - 1);
}

/// A plain `text` or `bigint` says only what a missing column is to be, so it leaves one that the user has made alone.
void ExitSetupView::widen(Column& column, const Type& wanted) {
    constexpr std::uint32_t first_revision_that_widens = 4;
    const Type& had = column.type;
    if (revision_ < first_revision_that_widens || had.kind == TypeKind::Other || holds(had, wanted)) return;
    const bool is_copied = rh_column_index(source, column.name.c_str()) >= 0;
    const bool is_bounded = wanted.length != Type::unset || wanted.precision != Type::unset;
    const bool is_alike =
        had.kind == wanted.kind || (had.is_text() && wanted.is_text()) || (had.is_number() && wanted.is_number());
    if (!(is_alike && (is_copied || is_bounded)) && !(is_copied && had.is_number() && wanted.is_text())) return;
    column.type = widened(had, wanted);
    declared_.widened.push_back({column.name, column.type});
    final = targets_.of(*target_);
}

std::string_view ExitSetupView::route_called(std::string_view table) const {
    if (table.empty() || table == final->name) return "";
    if (const auto known = std::ranges::find(routes_, table); known != routes_.end()) return *known;
    // The name may have been made of a row's values.
    fail_misuse("the exit routes the write to a table that is not among the entry's `routes`",
                routes_.empty() ? "list it there" : "list it there, or choose from " + join(routes_));
}

void ExitSetupView::add_table(const char* table_name, std::span<const rh_column_spec> columns,
                              std::span<const char* const> key) {
    require_setup();
    if (is_blank(table_name) || columns.empty()) fail_misuse("it declares a table with no name or no columns");
    Table table{.name = table_name};
    for (const rh_column_spec& spec : columns) {
        Column column = column_from(spec);
        if (table.find(column.name)) {
            fail_misuse(fmt::format("it declares the column {} of the table {} twice", column.name, table.name));
        }
        table.columns.push_back(std::move(column));
    }
    for (const char* column : key) {
        table.key.emplace_back(column != nullptr ? column : "");
        const auto index = table.find(table.key.back());
        if (!index) fail_misuse(fmt::format("its table {} lacks the key column {}", table.name, table.key.back()));
        table.columns[*index].nullable = false;
    }
    inherit_former_names(table, *target_);
    declared_.tables.push_back(std::move(table));
}

const rh_lookup* ExitSetupView::add_lookup(const rh_lookup_spec& spec) {
    require_setup();
    if (is_blank(spec.table) || spec.on_count == 0 || spec.column_count == 0)
        fail_misuse("it declares a lookup with no table, no key or no columns");
    const Lookup& lookup = declared_.lookups.emplace_back(
        Lookup{spec.table, names_from({spec.on, spec.on_count}, "a key column of a lookup"),
               names_from({spec.columns, spec.column_count}, "a column of a lookup"),
               is_blank(spec.last_by) ? "" : spec.last_by});
    Table row{.name = lookup.table};
    for (const std::string& column : lookup.columns) row.columns.push_back({column, {.kind = TypeKind::Other}});
    auto* handle = arena_.make_array<rh_lookup>(1);
    *handle = {this, declared_.lookups.size() - 1, lookup.on.size(), view_of(row, arena_)};
    return handle;
}

void ExitSetupView::add_reads(std::span<const char* const> tables) {
    require_setup();
    std::vector<std::string>& all = declared_.reads ? *declared_.reads : declared_.reads.emplace();
    for (std::string& table : names_from(tables, "a table that it reads")) all.push_back(std::move(table));
}

Frame::Frame(ExitSetupView& binding)
    : rh_call{.size = sizeof(rh_call),
              .host = &host_functions,
              .setup = &binding,
              .before = &images_[0],
              .after = &images_[1],
              .final = &images_[2],
              .old_final = &images_[3],
              .current = &images_[4]},
      binding_(binding) {}

void Frame::show_tables(const Call& call) {
    const rh_table* const source = binding_.sources_.of(*call.change->table);
    const rh_table* const target = binding_.targets_.of(*call.target);
    images_[0] = images_[1] = {this, source, nullptr};
    images_[2] = images_[3] = images_[4] = {this, target, nullptr};
    if (classic != nullptr) classic->match_tables(call);
    source_ = {call.change->table, call.change->table->columns.end()};
    target_ = {call.target, call.target->columns.end()};
}

void Frame::point_at(rh_image* images) {
    before = &images[0];
    after = &images[1];
    final = &images[2];
    old_final = &images[3];
}

void Frame::begin_upcoming(std::span<Call> calls) {
    upcoming_images_.resize(calls.size());
    upcoming_ = calls;
    show_upcoming(0);
}

void Frame::show_upcoming(std::size_t index) {
    if (index >= upcoming_.size()) fail_misuse(fmt::format("there is no upcoming change {}", index));
    show(upcoming_[index]);
    std::array<rh_image, 4>& images = upcoming_images_[index];
    std::copy_n(images_, images.size(), images.begin());
    point_at(images.data());
    upcoming = index;
}

void Frame::end_upcoming() {
    point_at(images_);
    upcoming_ = {};
    upcoming = 0;
}

bool Frame::is_of_upcoming(const rh_image* image) const {
    const std::less_equal<const rh_image*> in_order;
    return shows_upcoming() && in_order(&upcoming_images_.front().front(), image) &&
           in_order(image, &upcoming_images_.back().back());
}

Frame& Frame::first_free() {
    Frame* frame = this;
    for (; frame->is_open(); frame = frame->inner_.get()) {
        if (!frame->inner_) frame->inner_ = std::make_unique<Frame>(binding_);
        frame->inner_->is_outermost_ = false;
    }
    return *frame;
}

void Frame::keep_failure() noexcept {
    if (!failure_) failure_ = std::current_exception();
}

}  // namespace rh::exits
