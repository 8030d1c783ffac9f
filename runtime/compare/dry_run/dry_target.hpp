#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "config/target_config.hpp"
#include "ports/target.hpp"

namespace rh::comparison {

/// A target as a dry run sees it. Its catalog and an exit's queries are the real ones, through a connection that can
/// only read and holds no transaction. Tables are created and altered in name only, and every write is said to succeed.
class DryTarget final : public Target {
public:
    /// What the pipeline cannot see of an exit's statement.
    struct Listener {
        /// The statement would write, so it has not been run.
        std::function<void(std::string_view sql, Row parameters)> on_write;
        /// A query has failed, for what may be the dry run's own doing.
        std::function<void()> on_doubtful_failure;
    };

    /// Unless it `may_use_disk`, the rows that it keeps stay in memory.
    DryTarget(const TargetConfig& config, Listener listener, bool may_use_disk);
    ~DryTarget() override;

    Target& real() override { return *real_; }

    /// From now on the table `name` is opened as an empty one that keeps its rows, in a temporary database.
    void begin_keeping(const std::string& name) { kept_name_ = name; }
    /// Ends that, and returns the table that was last opened so. It lasts as long as this target.
    std::unique_ptr<TargetTable> end_keeping();

    [[nodiscard]] TargetTraits traits() const override { return real_->traits(); }
    [[nodiscard]] const SqlDialect& dialect() const override { return real_->dialect(); }
    bool try_lock_stream(std::string_view /*subscription*/) override { return true; }

    void begin() override {}
    void commit() override {}
    void rollback() noexcept override {}
    void savepoint() override {}
    void release() override {}
    void undo() override {}

    std::vector<std::string> table_names() override { return real_->table_names(); }
    std::vector<Table> tables_where(const std::function<bool(const std::string&)>& is_wanted) override {
        return real_->tables_where(is_wanted);
    }
    const Namespaces& namespaces() override { return real_->namespaces(); }
    std::optional<TableFacts> describe(const std::string& name) override;

    void create_table(const Table& table) override;
    void create_index(const std::string& /*table*/, const std::vector<std::string>& /*columns*/) override {}
    void add_column(const std::string& table, const Column& column) override;
    void widen_column(const std::string& table, const Column& column) override;
    std::string sql_to_widen(const std::string& table, const Column& column) override {
        return real_->sql_to_widen(table, column);
    }
    std::string sql_for_unique_index(const std::string& table, const std::vector<std::string>& columns) override {
        return real_->sql_for_unique_index(table, columns);
    }

    std::unique_ptr<TargetTable> open_table(const Table& definition) override;
    std::uint64_t execute(std::string_view sql, Row parameters, RowSink* rows) override;
    void execute_script(std::string_view sql) override;
    std::unique_ptr<Cursor> query(std::string_view sql) override { return real_->query(sql); }

private:
    class Scratch;

    Table& altered(const std::string& name);

    Listener listener_;
    std::unique_ptr<Target> real_;
    bool may_use_disk_;
    std::map<std::string, TableFacts> made_up_;
    std::map<std::string, bool, std::less<>> only_reads_;
    std::string kept_name_;
    std::unique_ptr<Scratch> scratch_;
};

}  // namespace rh::comparison
