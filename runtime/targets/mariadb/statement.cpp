#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "model/types/conform.hpp"
#include "targets/mariadb/dialect.hpp"
#include "targets/mariadb/statement.hpp"
#include "targets/mariadb/types.hpp"
#include "targets/sql/tokens.hpp"

namespace rh::mariadb {
namespace {

/// Where the library puts one column of a row.
struct Cell {
    std::int64_t integer = 0;
    double real = 0;
    std::string text = std::string(64, '\0');
    unsigned long length = 0;
    my_bool is_null = 0;
    bool is_bit = false;
    bool is_padded = false;  ///< A decimal with a scale that was chosen only to hold any value.
};

std::string_view without_padding(std::string_view digits) {
    digits = digits.substr(0, digits.find_last_not_of('0') + 1);
    return digits.ends_with('.') ? digits.substr(0, digits.size() - 1) : digits;
}

class Statement final : public sql::Statement {
public:
    Statement(Connection& connection, const std::string& sql, Author author)
        : connection_(connection), author_(author), statement_(mysql_stmt_init(connection.handle()), mysql_stmt_close) {
        if (!statement_) throw std::bad_alloc();
        connection.require_one_packet(sql.size() + 16, "statement");
        const auto call = connection_.waiting();
        check(mysql_stmt_prepare(handle(), sql.data(), sql.size()));
    }

    /// Closing reads whatever is unread.
    ~Statement() override {
        const auto call = connection_.waiting();
        statement_.reset();
    }

    std::uint64_t run(Row parameters, RowSink* rows) override {
        start(parameters);
        const bool has_rows = !columns_.empty();
        const std::uint64_t changed = has_rows ? 0 : mysql_stmt_affected_rows(handle());
        // The library reads the count of warnings after the last row only when it stores the rows.
        if (has_rows && author_ == Author::User) {
            const auto call = connection_.waiting();
            check(mysql_stmt_store_result(handle()));
        }
        std::uint64_t returned = 0;
        try {
            if (rows != nullptr && author_ == Author::User) rows->columns(Table{.columns = columns_}.column_names());
            for (; has_rows && fetch(); ++returned) {
                if (rows != nullptr) rows->row(read());
            }
        } catch (...) {
            finish();
            throw;
        }
        check(finish());
        connection_.check_transaction();
        if (mysql_stmt_warning_count(handle()) != 0 && (!has_rows || author_ == Author::User)) {
            connection_.check_warnings(author_);
        }
        return returns_changes_ ? returned : changed;
    }

    /// The server lists only its first warnings, so one that is harmless could hide one that is not.
    std::uint64_t run_many(Row parameters) override {
        const std::uint64_t changed = run(parameters, nullptr);
        return mysql_stmt_warning_count(handle()) == 0 ? changed : 0;
    }

    /// For INSERT and DELETE with RETURNING, where the server sends the rows in the place of their count.
    void count_rows_as_changes() { returns_changes_ = true; }

    /// Lets the server keep the rows, so that the connection is free between pages.
    void use_cursor() {
        const unsigned long type = CURSOR_TYPE_READ_ONLY;
        const unsigned long page_rows = 500;
        mysql_stmt_attr_set(handle(), STMT_ATTR_CURSOR_TYPE, &type);
        mysql_stmt_attr_set(handle(), STMT_ATTR_PREFETCH_ROWS, &page_rows);
    }

    void start(Row parameters) {
        const auto call = connection_.waiting();
        connection_.check_transaction();
        bind_parameters(parameters);
        check(mysql_stmt_execute(handle()));
        bind_results();
    }

    bool fetch() {
        const auto call = connection_.waiting();
        const int status = mysql_stmt_fetch(handle());
        check(status == 1);
        return status != MYSQL_NO_DATA;
    }

    Row read() {
        arena_.clear();
        for (unsigned at = 0; at < row_.size(); ++at)
            row_[at] = cells_[at].is_null != 0 ? Value::null() : read_cell(at);
        return row_;
    }

    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

private:
    [[nodiscard]] MYSQL_STMT* handle() const { return statement_.get(); }

    void check(int failed) {
        if (failed == 0) return;
        connection_.raise(mysql_stmt_errno(handle()), mysql_stmt_sqlstate(handle()), mysql_stmt_error(handle()),
                          author_);
    }

    /// Drops what is unread, also the further results of a procedure. True on an error.
    bool finish() {
        if (columns_.empty() && mysql_stmt_more_results(handle()) == 0) return false;
        const auto call = connection_.waiting();
        for (int status = columns_.empty() ? MYSQL_NO_DATA : 0; status == 0 || status == MYSQL_DATA_TRUNCATED;) {
            status = mysql_stmt_fetch(handle());
            if (status == 1 && mysql_get_socket(connection_.handle()) < 0) return true;
        }
        while (mysql_stmt_more_results(handle()) != 0) {
            if (mysql_stmt_next_result(handle()) > 0) return true;
            if (mysql_stmt_field_count(handle()) != 0) mysql_stmt_store_result(handle());
        }
        return false;
    }

    void bind_parameters(Row parameters) {
        inputs_.assign(parameters.size(), MYSQL_BIND{});
        numbers_.resize(parameters.size());
        std::size_t bytes = 16;
        for (std::size_t at = 0; at < parameters.size(); ++at) {
            const Value value = parameters[at];
            MYSQL_BIND& input = inputs_[at];
            input.buffer = &numbers_[at];
            if (value.is_string()) {
                input.buffer_type = value.kind() == Value::Kind::Text ? MYSQL_TYPE_STRING : MYSQL_TYPE_LONG_BLOB;
                input.buffer = const_cast<char*>(value.as_string().data());
                input.buffer_length = value.as_string().size();
            } else if (value.kind() == Value::Kind::Integer) {
                input.buffer_type = MYSQL_TYPE_LONGLONG;
                numbers_[at].integer = value.as_integer();
            } else if (value.kind() == Value::Kind::Real) {
                if (!std::isfinite(value.as_real())) {
                    fail(Fault::Row, code::data, "a parameter is infinite or NaN, which the server cannot hold",
                         "pass NULL");
                }
                input.buffer_type = MYSQL_TYPE_DOUBLE;
                numbers_[at].real = value.as_real();
            } else {
                input.buffer_type = MYSQL_TYPE_NULL;
            }
            bytes += input.buffer_length + 12;
        }
        connection_.require_one_packet(bytes, "row");
        if (!inputs_.empty()) check(mysql_stmt_bind_param(handle(), inputs_.data()));
    }

    void bind_results() {
        columns_.clear();
        if (mysql_stmt_field_count(handle()) == 0) return;
        const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> fields(mysql_stmt_result_metadata(handle()),
                                                                      mysql_free_result);
        const unsigned width = mysql_num_fields(fields.get());
        outputs_.assign(width, MYSQL_BIND{});
        cells_.resize(width);
        row_.resize(width);
        for (unsigned at = 0; at < width; ++at) {
            const MYSQL_FIELD& field = *mysql_fetch_field_direct(fields.get(), at);
            const Type& type = columns_.emplace_back(Column{field.name, type_of(field)}).type;
            Cell& cell = cells_[at];
            cell.is_bit = field.type == MYSQL_TYPE_BIT;
            cell.is_padded = type.kind == TypeKind::Decimal && field.decimals >= sum_scale;
            MYSQL_BIND& output = outputs_[at];
            output = {.length = &cell.length, .is_null = &cell.is_null, .buffer = cell.text.data()};
            output.buffer_type = MYSQL_TYPE_STRING;
            output.buffer_length = cell.text.size();
            if (type.is_float() || (type.is_integer() && !cell.is_bit)) {
                output.buffer_type = type.is_float() ? MYSQL_TYPE_DOUBLE : MYSQL_TYPE_LONGLONG;
                output.buffer = type.is_float() ? static_cast<void*>(&cell.real) : &cell.integer;
            }
        }
        check(mysql_stmt_bind_result(handle(), outputs_.data()));
    }

    Value read_cell(unsigned at) {
        const Cell& cell = cells_[at];
        const Column& column = columns_[at];
        if (column.type.is_float()) return conform(Value::real(cell.real), column, arena_);
        if (column.type.is_integer() && !cell.is_bit) return Value::integer(cell.integer);
        std::string_view text(cell.text.data(), std::min<std::size_t>(cell.length, cell.text.size()));
        if (cell.length > cell.text.size()) {
            MYSQL_BIND whole = outputs_[at];
            whole.buffer_length = cell.length;
            whole.buffer = arena_.allocate(cell.length + 1);
            check(mysql_stmt_fetch_column(handle(), &whole, at, 0));
            text = {static_cast<const char*>(whole.buffer), cell.length};
        }
        if (cell.is_bit) {
            std::uint64_t bits = 0;
            for (const char byte : text) bits = bits << 8 | static_cast<unsigned char>(byte);
            return conform_utf8(arena_.copy(std::to_string(bits)), column, arena_);
        }
        return conform_utf8(cell.is_padded ? without_padding(text) : text, column, arena_);
    }

    union Number {
        std::int64_t integer;
        double real;
    };

    Connection& connection_;
    Author author_;
    bool returns_changes_ = false;
    std::vector<MYSQL_BIND> inputs_;
    std::vector<Number> numbers_;
    std::vector<MYSQL_BIND> outputs_;
    std::vector<Cell> cells_;
    std::vector<Column> columns_;
    std::vector<Value> row_;
    Arena arena_;
    std::unique_ptr<MYSQL_STMT, my_bool (*)(MYSQL_STMT*)> statement_;
};

/// MySQL cannot prepare the DDL of triggers and routines.
class UnpreparedStatement final : public sql::Statement {
public:
    UnpreparedStatement(Connection& connection, std::string sql, Author author)
        : connection_(connection), sql_(std::move(sql)), author_(author) {
        connection.require_one_packet(sql_.size() + 16, "statement");
    }

    std::uint64_t run(Row /*parameters*/, RowSink* /*rows*/) override {
        connection_.run(sql_, author_);
        return 0;
    }

private:
    Connection& connection_;
    std::string sql_;
    Author author_;
};

bool defines_code(const std::string& sql, const SqlDialect& dialect) {
    const std::vector<sql::Token> tokens = sql::tokenize(sql, dialect);
    const auto head = std::ranges::find_if(tokens, [](const sql::Token& token) {
        return token.is_one_of({"trigger", "procedure", "function", "event", "table", "view", "index"});
    });
    return head != tokens.end() && tokens.front().is_one_of({"create", "alter", "drop"}) &&
           !head->is_one_of({"table", "view", "index"});
}

class MariadbCursor final : public Cursor {
public:
    MariadbCursor(Connection& connection, const std::string& sql) : statement_(connection, sql, Author::User) {
        statement_.use_cursor();
        statement_.start({});
        ended_ = columns().empty();
    }

    [[nodiscard]] const std::vector<Column>& columns() const override { return statement_.columns(); }

    std::optional<Row> next() override {
        ended_ = ended_ || !statement_.fetch();
        if (ended_) return std::nullopt;
        return statement_.read();
    }

private:
    Statement statement_;
    bool ended_ = false;
};

}  // namespace

std::unique_ptr<sql::Statement> make_statement(Connection& connection, const std::string& sql, Author author) {
    const SqlDialect& dialect = sql_dialect(connection.flavor());
    const bool is_mysql = connection.flavor() == Flavor::Mysql;
    if (is_mysql && author == Author::User && defines_code(sql, dialect))
        return std::make_unique<UnpreparedStatement>(connection, sql, author);
    auto statement = std::make_unique<Statement>(connection, sql, author);
    // MySQL has the word only in JSON_VALUE.
    if (!is_mysql && sql::has_word(sql, "returning", dialect)) statement->count_rows_as_changes();
    return statement;
}

std::unique_ptr<Cursor> make_cursor(Connection& connection, const std::string& sql) {
    return std::make_unique<MariadbCursor>(connection, sql);
}

}  // namespace rh::mariadb
