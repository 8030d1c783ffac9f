#include "schema/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "schema/make_change.hpp"
#include "schema/source_table_state.hpp"
#include "schema/stored_form.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

bool is_glob(std::string_view source) {
    return source.find_first_of("*?[") != std::string_view::npos;
}

/// A table of the stream, and the rules that take it.
struct StreamTable {
    std::string schema;
    std::string name;
    std::string qualified;
    std::vector<SourceTableState*> bindings;
    std::optional<Failure> clash;

    [[nodiscard]] bool is_named_by(const std::string& source) const {
        if (source == name || source == qualified) return true;
        // A stream can give fewer parts of a name than the rule, or more.
        return schema.empty() ? !is_glob(source) && source.ends_with("." + name)
                              : source.ends_with("." + name) && qualified.ends_with("." + source);
    }

    [[nodiscard]] bool is_matched_by(const std::string& glob) const {
        return matches_glob(glob, glob.find('.') == std::string::npos ? name : qualified);
    }
};

class GivenRowKeeper final : public RecordKeeper {
public:
    explicit GivenRowKeeper(const RawChange& raw) : raw_(raw) {}
    [[nodiscard]] std::string store(const Change& rejected) const override {
        return stored::given_row(rejected, raw_.before, raw_.after);
    }

private:
    const RawChange& raw_;
};

RawImage given_image(std::optional<std::span<const NamedValue>> values, std::vector<RawField>& fields) {
    if (!values) return std::nullopt;
    fields.clear();
    for (const NamedValue& named : *values) fields.push_back(given_field(named.name, named.value));
    return fields;
}

}  // namespace

struct Catalog::State {
    const PipelineConfig& pipeline;
    TargetTables target_tables;
    std::string date_order;
    WireTypes wire_types;
    std::deque<SourceTableState> bindings;
    std::vector<SourceTableState*> sole_bindings;  ///< For each rule that names one table.
    std::unordered_map<std::string, StreamTable> stream_tables;
    std::vector<std::pair<std::string, std::string>> bare_matches;
    StreamTable* last = nullptr;
    std::string lookup_key;
    std::vector<RawField> before;
    std::vector<RawField> after;

    SourceTableState& bind(std::size_t rule, std::string_view schema, std::string_view name) {
        SourceTable identity;
        identity.schema = schema;
        identity.name = name;
        identity.rule = rule;
        identity.slot = bindings.size();
        const TableRule& config = pipeline.tables[rule];
        SourceTableState& binding = bindings.emplace_back(config, std::move(identity), target_tables[config.into]);
        binding.shares_target = shares_target(config, config.target.empty() ? name : config.target);
        return binding;
    }

    [[nodiscard]] bool shares_target(const TableRule& rule, std::string_view target) const {
        if (is_glob(rule.source) && !rule.target.empty()) return true;
        return std::any_of(pipeline.tables.begin(), pipeline.tables.end(), [&](const TableRule& other) {
            const std::string own_name = other.source.substr(other.source.rfind('.') + 1);
            return &other != &rule && other.into == rule.into &&
                   (other.target.empty() ? own_name : other.target) == target;
        });
    }

    SourceTableState& sole_binding(std::size_t rule) {
        SourceTableState*& binding = sole_bindings.at(rule);
        if (binding) return *binding;
        const std::string_view source = pipeline.tables[rule].source;
        const std::size_t dot = source.rfind('.');
        binding = dot == std::string_view::npos ? &bind(rule, "", source)
                                                : &bind(rule, source.substr(0, dot), source.substr(dot + 1));
        return *binding;
    }

    SourceTableState& glob_binding(std::size_t rule, std::string_view schema, std::string_view name) {
        for (SourceTableState& binding : bindings) {
            const SourceTable& table = binding.table();
            if (table.rule == rule && table.schema == schema && table.name == name) return binding;
        }
        return bind(rule, schema, name);
    }

    StreamTable& stream_table(std::string_view schema, std::string_view name) {
        if (last && last->name == name && last->schema == schema) return *last;
        lookup_key.assign(schema).append(1, '\0').append(name);
        const auto [place, is_new] = stream_tables.try_emplace(lookup_key);
        last = &place->second;
        if (is_new) {
            last->schema = schema;
            last->name = name;
            last->qualified = schema.empty() ? last->name : last->schema + "." + last->name;
            match(*last);
        }
        return *last;
    }

    void match(StreamTable& table) {
        for (std::size_t rule = 0; rule < pipeline.tables.size(); ++rule) {
            if (table.is_named_by(pipeline.tables[rule].source)) take_named(table, rule);
        }
        if (!table.bindings.empty()) return;
        for (std::size_t rule = 0; rule < pipeline.tables.size(); ++rule) {
            const std::string& source = pipeline.tables[rule].source;
            if (is_glob(source) && table.is_matched_by(source)) take_matched(table, rule);
        }
    }

    void take_named(StreamTable& table, std::size_t rule) {
        const std::string& source = pipeline.tables[rule].source;
        const bool is_bare = source == table.name;
        if (is_bare && !sole_bindings[rule]) sole_bindings[rule] = &bind(rule, "", source);
        SourceTableState& binding = sole_binding(rule);
        if (is_bare && !table.schema.empty() && binding.table().name == table.name) {
            if (binding.table().schema.empty()) {
                binding.set_schema(table.schema);
                bare_matches.emplace_back(table.schema, table.name);
            } else if (is_named_in_full(table)) {
                return;
            } else {
                note_clash(table, binding, "list each as schema.table, with a `target` of its own");
            }
        }
        table.bindings.push_back(&binding);
    }

    [[nodiscard]] bool is_named_in_full(const StreamTable& table) const {
        return std::any_of(pipeline.tables.begin(), pipeline.tables.end(),
                           [&](const TableRule& rule) { return rule.source == table.qualified; });
    }

    void take_matched(StreamTable& table, std::size_t rule) {
        for (const SourceTableState& other : bindings) {
            const SourceTable& taken = other.table();
            if (taken.rule == rule && taken.name == table.name && taken.schema != table.schema &&
                pipeline.tables[rule].target.empty()) {
                note_clash(table, other, "list one of them with a `target` of its own, or set `target` to merge them");
            }
        }
        table.bindings.push_back(&glob_binding(rule, table.schema, table.name));
    }

    static void note_clash(StreamTable& table, const SourceTableState& first, std::string advice) {
        table.clash = Failure{Fault::Fatal, code::config,
                              fmt::format("`source: {}` matches both {} and {}, which would share one target table",
                                          first.rule().source, first.table().qualified_name(), table.qualified),
                              std::move(advice), first.rule().place};
    }
};

Catalog::Catalog(const PipelineConfig& pipeline, TargetTables target_tables)
    : state_(new State{pipeline, std::move(target_tables), pipeline.source ? pipeline.source->date_order : ""}) {
    for (const TableRule& rule : pipeline.tables) {
        if (rule.into >= state_->target_tables.size()) state_->target_tables.resize(rule.into + 1);
    }
    state_->sole_bindings.resize(pipeline.tables.size());
}

Catalog::~Catalog() = default;

std::vector<const SourceTable*> Catalog::declared() {
    std::vector<const SourceTable*> tables;
    for (std::size_t rule = 0; rule < pipeline().tables.size(); ++rule) {
        const TableRule& config = pipeline().tables[rule];
        if (config.schema && !is_glob(config.source)) tables.push_back(&state_->sole_binding(rule).table());
    }
    return tables;
}

const SourceTable* Catalog::table_for(std::size_t rule, const Table& seen) {
    SourceTableState& binding = is_glob(pipeline().tables.at(rule).source) && !seen.name.empty()
                                    ? state_->glob_binding(rule, seen.schema, seen.name)
                                    : state_->sole_binding(rule);
    std::vector<RawField> fields;
    for (const Column& column : seen.columns) {
        const bool is_typed = column.type.kind != TypeKind::Other || !column.type.spelling.empty();
        // With no type from anywhere, text keeps whatever the rows hold.
        fields.push_back(
            given_field(column.name, Value::text(""), is_typed ? wire_types().intern({column.type}) : nullptr));
    }
    const std::vector<std::string_view> key(seen.key.begin(), seen.key.end());
    RawChange raw;
    raw.names_every_column = !fields.empty();
    raw.key = key;
    raw.after = fields;
    binding.admit(raw);
    return &binding.table();
}

std::vector<const SourceTable*> Catalog::tables_taking(std::string_view schema, std::string_view name) {
    const StreamTable& table = state_->stream_table(schema, name);
    if (table.clash) throw Error(*table.clash);
    std::vector<const SourceTable*> tables;
    for (const SourceTableState* binding : table.bindings) tables.push_back(&binding->table());
    return tables;
}

void Catalog::add_named(Batch& batch, std::size_t rule, Operation operation, Delivery delivery,
                        std::optional<std::span<const NamedValue>> before,
                        std::optional<std::span<const NamedValue>> after, const Origin& origin) {
    RawChange raw{operation, delivery};
    raw.before = given_image(before, state_->before);
    raw.after = given_image(after, state_->after);
    make_change(batch, state_->sole_binding(rule), raw, origin, {}, GivenRowKeeper(raw));
}

void Catalog::add(Batch& batch, const RawChange& change, const Origin& origin, const RecordKeeper& keeper) {
    const auto reject = [&](const Failure& failure) {
        batch.changes.push_back({change.operation, change.delivery, false, nullptr, {}, {}, nullptr, origin});
        reject_last(batch, failure, keeper);
    };
    if (change.database_kind != nullptr && change.database_kind != database_kind())
        database_kind_ = change.database_kind;
    if (change.failure && change.table.empty()) return reject(*change.failure);
    const StreamTable& table = state_->stream_table(change.schema, change.table);
    if (table.clash) return reject(*table.clash);
    for (SourceTableState* binding : table.bindings)
        make_change(batch, *binding, change, origin, state_->date_order, keeper);
    if (table.bindings.empty() && change.operation <= Operation::Clear) {
        batch.omissions.push_back(
            {Omission::Reason::Unlisted, static_cast<std::uint32_t>(batch.boundaries.size()), table.qualified});
    }
}

void Catalog::omit_resent(Batch& batch, const RawChange& change) {
    batch.omissions.push_back({Omission::Reason::Resent, static_cast<std::uint32_t>(batch.boundaries.size()),
                               state_->stream_table(change.schema, change.table).qualified});
}

bool Catalog::has_key(const RawChange& change) {
    const std::vector<SourceTableState*>& bindings = state_->stream_table(change.schema, change.table).bindings;
    return !change.key.empty() || std::any_of(bindings.begin(), bindings.end(), [](const SourceTableState* binding) {
        return !binding->row_key().empty();
    });
}

const std::vector<std::pair<std::string, std::string>>& Catalog::bare_matches() const {
    return state_->bare_matches;
}

void Catalog::meet(std::string_view schema, std::string_view table) {
    state_->stream_table(schema, table);
}

WireTypes& Catalog::wire_types() {
    return state_->wire_types;
}

const PipelineConfig& Catalog::pipeline() const {
    return state_->pipeline;
}

}  // namespace rh
