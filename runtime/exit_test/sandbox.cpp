#include "exit_test/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "drivers/list.hpp"
#include "ports/empty_table.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "targets/sql/exit_sql.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::exit_test {
namespace {

/// The table that a statement creates, or alters with an index, a trigger or ALTER TABLE.
struct DdlSubject {
    std::string table;
    bool is_created = false;
};

std::optional<DdlSubject> subject_of(std::string_view statement, const SqlDialect& dialect) {
    std::vector<sql::Token> words = sql::tokenize(statement, dialect);
    std::erase_if(words, [](const sql::Token& token) {
        return token.kind == sql::Token::Kind::Blank || token.is_one_of({"if", "not", "exists", "unique"});
    });
    const auto position_of = [&](std::string_view word) {
        return std::find_if(words.begin(), words.end(), [&](const sql::Token& token) { return token.is(word); });
    };
    if (words.size() < 4 || position_of("rename") != words.end() || position_of("exchange") != words.end())
        return std::nullopt;
    const bool creates = words[0].is("create");
    const bool names_table = (creates || words[0].is("alter")) && words[1].is("table");
    if (!names_table && !(creates && (words[1].is("index") || words[1].is("trigger")))) return std::nullopt;
    const auto before_name = names_table ? words.begin() + 1 : position_of("on");
    if (words.end() - before_name < 3 || before_name[2].is(".")) return std::nullopt;
    std::string_view name = before_name[1].text;
    if (before_name[1].kind == sql::Token::Kind::Quoted) name = name.substr(1, name.size() - 2);
    if (name.find_first_of(std::string{dialect.name_quote(), '.'}) != std::string_view::npos) return std::nullopt;
    return DdlSubject{std::string(name), creates && names_table};
}

}  // namespace

class Sandbox::Connection final : public Target {
public:
    explicit Connection(Sandbox& sandbox) : sandbox_(sandbox), real_(sandbox.database()) {}
    ~Connection() override { Connection::rollback(); }

    [[nodiscard]] TargetTraits traits() const override { return real_.traits(); }
    [[nodiscard]] const SqlDialect& dialect() const override { return real_.dialect(); }
    bool try_lock_stream(std::string_view /*subscription*/) override { return true; }

    void begin() override { savepoint(); }
    void commit() override {
        while (depth_ > 0) release();
    }
    void rollback() noexcept override {
        try {
            while (depth_ > 0) undo();
        } catch (const Error&) {
            // The whole transaction is gone, and with it the savepoints.
            depth_ = 0;
        }
    }
    void savepoint() override {
        real_.savepoint();
        ++depth_;
    }
    void release() override {
        --depth_;
        real_.release();
    }
    void undo() override {
        --depth_;
        real_.undo();
    }

    [[nodiscard]] std::string quote_column(const std::string& name) const override { return real_.quote_column(name); }
    std::string quote_table(const std::string& name) override { return real_.quote_table(name); }
    std::vector<std::string> table_names() override { return real_.table_names(); }
    std::optional<TableFacts> describe(const std::string& name) override {
        return sandbox_.leaves_out(name) ? std::nullopt : real_.describe(name);
    }

    void create_table(const Table& table) override {
        if (sandbox_.leaves_out(table.name)) return;
        sandbox_.note_creation(table.name);
        real_.create_table(table);
    }
    void create_index(const std::string& table, const std::vector<std::string>& columns) override {
        // The runtime's indexes only make it faster.
        if (!traits().ddl_commits && !sandbox_.leaves_out(table)) real_.create_index(table, columns);
    }
    void add_column(const std::string& table, const Column& column) override {
        sandbox_.allow_altering(table);
        real_.add_column(table, column);
    }
    void widen_column(const std::string& table, const Column& column) override {
        sandbox_.allow_altering(table);
        real_.widen_column(table, column);
    }
    std::string sql_to_widen(const std::string& table, const Column& column) override {
        return real_.sql_to_widen(table, column);
    }
    std::string sql_for_unique_index(const std::string& table, const std::vector<std::string>& columns) override {
        return real_.sql_for_unique_index(table, columns);
    }

    std::unique_ptr<TargetTable> open_table(const Table& definition) override {
        if (sandbox_.leaves_out(definition.name)) return std::make_unique<EmptyTable>();
        return real_.open_table(definition);
    }
    std::uint64_t execute(std::string_view sql, Row parameters, RowSink* rows) override {
        return real_.execute(sql, parameters, rows);
    }
    void execute_script(std::string_view sql) override { real_.execute_script(sql); }
    std::unique_ptr<Cursor> query(std::string_view sql) override { return real_.query(sql); }

private:
    Sandbox& sandbox_;
    Target& real_;
    std::size_t depth_ = 0;
};

Sandbox::Sandbox(const TargetConfig& config) : database_(open_target(config, Access::ReadWrite)) {
    database_->begin();
}

Sandbox::~Sandbox() {
    database_->rollback();
    for (auto table = created_.rbegin(); table != created_.rend(); ++table) {
        try {
            // The driver reads `a.b` as a table of the database `a` where there is one.
            std::string name = dialect().quote_name(*table);
            const char mark = dialect().name_quote();
            database_->execute("DROP TABLE IF EXISTS " + name, {}, nullptr);
            if (const std::size_t dot = name.find('.'); dot != std::string::npos && database_->describe(*table))
                database_->execute("DROP TABLE " + name.replace(dot, 1, std::string{mark, '.', mark}), {}, nullptr);
        } catch (const Error& error) {
            log::warning(fmt::format("the table {} is left behind: {}", *table, error.failure().cause));
        }
    }
}

std::unique_ptr<Target> Sandbox::connect() {
    return std::make_unique<Connection>(*this);
}

void Sandbox::run_setup(std::string_view statement) {
    if (sql::translate_exit_sql(statement, dialect()).commits) return run_committing(statement);
    Connection connection(*this);
    connection.begin();
    connection.execute(statement, {}, nullptr);
    connection.commit();
}

void Sandbox::run_committing(std::string_view statement) {
    if (committed_statements_.contains(statement)) return;
    const std::optional<DdlSubject> subject = subject_of(statement, dialect());
    if (!subject) {
        fail_usage({}, fmt::format("{} cannot take this statement back", dialect().name()),
                   "run it beforehand; `setup` may create tables of this database, and indexes and triggers on those");
    }
    if (subject->is_created) {
        note_creation(subject->table);
    } else if (database_->describe(subject->table)) {
        allow_altering(subject->table);
    } else {
        fail(Fault::Row, code::sql, fmt::format("there is no table {}", subject->table), "create it first");
    }
    database_->rollback();
    try {
        database_->execute(statement, {}, nullptr);
    } catch (const Error& error) {
        fail_usage({}, error.failure().cause, error.failure().advice);
    }
    committed_statements_.emplace(statement);
    fail(Fault::Transient, code::restart,
         fmt::format("{} changes tables only outside a transaction", dialect().name()));
}

void Sandbox::restart() {
    database_->rollback();
    database_->begin();
}

bool Sandbox::leaves_out(std::string_view table) const {
    return !keeps_books_ && (table == "rowhook_state" || table == "rowhook_bookmarks" || table == "rowhook_errors" ||
                             table == "rowhook_stops" || table == "rowhook_columns" || table == "rowhook_verdicts");
}

void Sandbox::note_creation(const std::string& table) {
    if (database_->traits().ddl_commits && !database_->describe(table)) created_.push_back(table);
}

void Sandbox::allow_altering(const std::string& table) const {
    if (!database_->traits().ddl_commits || std::count(created_.begin(), created_.end(), table) > 0) return;
    fail_usage({}, fmt::format("the table {} would be altered, and {} cannot take that back", table, dialect().name()),
               "alter it beforehand, or use a database that does not have it");
}

}  // namespace rh::exit_test
