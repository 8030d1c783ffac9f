#include "compare/dry_run/dry_target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "drivers/list.hpp"
#include "mapping/target_mapping.hpp"
#include "ports/empty_table.hpp"
#include "state/own_table.hpp"
#include "state/spill.hpp"
#include "state/state.hpp"
#include "support/posix_file.hpp"
#include "targets/sql/exit_sql.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::comparison {
namespace {

/// Has whichever row a change means, and no other.
class ObligingTable final : public EmptyTable {
public:
    std::uint64_t update(Row /*match*/, Row /*values*/, Reach /*reach*/) override { return 1; }
    std::uint64_t remove(Row /*match*/, Reach /*reach*/) override { return 1; }
    bool find(Row /*match*/, MutableRow out, Arena& /*arena*/, RowLock /*lock*/) override {
        std::fill(out.begin(), out.end(), Value::null());
        return true;
    }
};

/// A query that locks rows or draws a number counts as a write. Behind this guess stands the read-only connection.
bool only_reads(std::string_view statement, const SqlDialect& dialect) {
    std::vector<sql::Token> words = sql::tokenize(statement, dialect);
    std::erase_if(words, [](const sql::Token& token) { return token.kind != sql::Token::Kind::Word; });
    return !words.empty() && words.front().is_one_of({"select", "with", "values", "table", "show"}) &&
           std::none_of(words.begin(), words.end(), [&](const sql::Token& token) {
               return token.is_one_of({"insert", "update", "delete", "into", "nextval", "setval", "pg_notify"});
           });
}

}  // namespace

/// A SQLite database in a temporary folder, in one transaction that never commits.
class DryTarget::Scratch {
public:
    explicit Scratch(bool may_use_disk) {
        if (!may_use_disk) {
            database_ = open_target(local_target(), Access::ReadWrite);
            database_->begin();
            return;
        }
        std::string folder = temporary_folder() + "/rowhook-XXXXXX";
        if (mkdtemp(folder.data()) == nullptr) fail_on_file("make a folder in", temporary_folder());
        database_ = open_target(local_target(folder + "/scratch.db"), Access::ReadWrite);
        database_->begin();
        // The open files live on, and no end of the process leaves them behind.
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
    }

    /// The key has an index and no constraint, since a group's key can hold NULL.
    std::unique_ptr<TargetTable> open_new(const Table& definition) {
        last_ = {.name = fmt::format("kept_{}", ++tables_), .columns = definition.columns};
        for (Column& column : last_.columns) column = {column.name, column.type};
        database_->create_table(last_);
        if (!definition.key.empty()) database_->create_index(last_.name, definition.key);
        return open_last();
    }
    std::unique_ptr<TargetTable> open_last() { return database_->open_table(last_); }

private:
    std::unique_ptr<Target> database_;
    Table last_;
    std::size_t tables_ = 0;
};

DryTarget::DryTarget(const TargetConfig& config, Listener listener, bool may_use_disk)
    : listener_(std::move(listener)), real_(open_target(config, Access::ReadOnly)), may_use_disk_(may_use_disk) {
    state::State::check_version(*real_);
}

DryTarget::~DryTarget() = default;

std::optional<TableFacts> DryTarget::describe(const std::string& name) {
    if (state::is_own_table(name)) return std::nullopt;
    const auto made_up = made_up_.find(name);
    return made_up != made_up_.end() ? made_up->second : real_->describe(name);
}

void DryTarget::create_table(const Table& table) {
    if (!state::is_own_table(table.name) && !describe(table.name)) made_up_[table.name] = {.table = table};
}

Table& DryTarget::altered(const std::string& name) {
    return made_up_.try_emplace(name, describe(name).value()).first->second.table;
}

void DryTarget::add_column(const std::string& table, const Column& column) {
    altered(table).columns.push_back(column);
}

void DryTarget::widen_column(const std::string& table, const Column& column) {
    Table& definition = altered(table);
    Type& type = definition.columns[find_as_target_does(definition, column.name, traits()).value()].type;
    type = widened(type, column.type);
}

std::unique_ptr<TargetTable> DryTarget::open_table(const Table& definition) {
    if (state::is_own_table(definition.name)) return std::make_unique<EmptyTable>();
    if (definition.name != kept_name_) return std::make_unique<ObligingTable>();
    if (!scratch_) scratch_ = std::make_unique<Scratch>(may_use_disk_);
    return scratch_->open_new(definition);
}

std::unique_ptr<TargetTable> DryTarget::end_keeping() {
    kept_name_.clear();
    return scratch_->open_last();
}

std::uint64_t DryTarget::execute(std::string_view sql, Row parameters, RowSink* rows) {
    auto known = only_reads_.find(sql);
    if (known == only_reads_.end()) {
        sql::translate_exit_sql(sql, dialect());
        // An exit that writes its values into the text has no end of statements.
        constexpr std::size_t most_remembered = 256;
        if (only_reads_.size() == most_remembered) only_reads_.clear();
        known = only_reads_.emplace(sql, only_reads(sql, dialect())).first;
    }
    if (!known->second) {
        listener_.on_write(sql, parameters);
        return 0;
    }
    try {
        return real_->execute(sql, parameters, rows);
    } catch (const Error& error) {
        Failure failure = error.failure();
        if (failure.fault == Fault::Transient || (failure.fault == Fault::Row && made_up_.empty())) throw;
        listener_.on_doubtful_failure();
        failure.fault = Fault::Row;
        throw Error(std::move(failure));
    }
}

void DryTarget::execute_script(std::string_view sql) {
    for (const std::string_view statement : sql::split_statements(sql, dialect())) execute(statement, {}, nullptr);
}

}  // namespace rh::comparison
