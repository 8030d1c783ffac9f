#include "targets/mariadb/statement.hpp"

namespace rh::mariadb {
namespace {

/// The values of one parameter for all rows, as the library reads them.
class ParameterArray {
public:
    /// False where the values are of several kinds.
    bool fill(Row parameters, std::size_t column, std::size_t width) {
        Value::Kind kind = Value::Kind::Null;
        for (std::size_t at = column; at < parameters.size(); at += width) {
            const Value value = parameters[at];
            indicators_.push_back(value.has_value() ? STMT_INDICATOR_NONE : STMT_INDICATOR_NULL);
            integers_.push_back(value.kind() == Value::Kind::Integer ? value.as_integer() : 0);
            reals_.push_back(value.kind() == Value::Kind::Real ? value.as_real() : 0);
            strings_.push_back(value.is_string() ? value.as_string().data() : "");
            lengths_.push_back(value.is_string() ? value.as_string().size() : 0);
            if (!value.has_value()) continue;
            if (kind != Value::Kind::Null && kind != value.kind()) return false;
            kind = value.kind();
        }
        kind_ = kind;
        return true;
    }

    MYSQL_BIND binding() {
        MYSQL_BIND input{};
        input.u.indicator = indicators_.data();
        if (kind_ == Value::Kind::Integer) {
            input.buffer_type = MYSQL_TYPE_LONGLONG;
            input.buffer = integers_.data();
        } else if (kind_ == Value::Kind::Real) {
            input.buffer_type = MYSQL_TYPE_DOUBLE;
            input.buffer = reals_.data();
        } else {
            input.buffer_type = kind_ == Value::Kind::Bytes ? MYSQL_TYPE_LONG_BLOB : MYSQL_TYPE_STRING;
            input.buffer = strings_.data();
            input.length = lengths_.data();
        }
        return input;
    }

private:
    Value::Kind kind_ = Value::Kind::Null;
    std::vector<char> indicators_;
    std::vector<std::int64_t> integers_;
    std::vector<double> reals_;
    std::vector<const char*> strings_;
    std::vector<unsigned long> lengths_;
};

class Bulk final : public sql::SetStatement {
public:
    Bulk(Connection& connection, const std::string& sql)
        : connection_(connection), statement_(mysql_stmt_init(connection.handle()), mysql_stmt_close) {
        if (!statement_) throw std::bad_alloc();
        const auto call = connection_.waiting();
        check(mysql_stmt_prepare(handle(), sql.data(), sql.size()));
    }

    std::optional<std::uint64_t> run(Row parameters, std::size_t width, std::uint64_t /*expected*/) override {
        std::vector<ParameterArray> arrays(width);
        std::vector<MYSQL_BIND> inputs;
        for (std::size_t column = 0; column < width; ++column) {
            if (!arrays[column].fill(parameters, column, width)) return std::nullopt;
            inputs.push_back(arrays[column].binding());
        }
        const auto rows = static_cast<unsigned>(parameters.size() / width);
        connection_.check_transaction();
        const auto call = connection_.waiting();
        check(mysql_stmt_attr_set(handle(), STMT_ATTR_ARRAY_SIZE, &rows));
        check(mysql_stmt_bind_param(handle(), inputs.data()));
        check(mysql_stmt_execute(handle()));
        if (mysql_stmt_warning_count(handle()) == 0) return mysql_stmt_affected_rows(handle());
        // As in `Statement::run_many`, no warning is taken to be harmless.
        connection_.check_warnings(Author::Runtime);
        return 0;
    }

private:
    [[nodiscard]] MYSQL_STMT* handle() const { return statement_.get(); }

    void check(int failed) {
        if (failed == 0) return;
        connection_.raise(mysql_stmt_errno(handle()), mysql_stmt_sqlstate(handle()), mysql_stmt_error(handle()),
                          Author::Runtime);
    }

    Connection& connection_;
    std::unique_ptr<MYSQL_STMT, my_bool (*)(MYSQL_STMT*)> statement_;
};

}  // namespace

std::unique_ptr<sql::SetStatement> make_bulk(Connection& connection, const std::string& sql) {
    unsigned long capabilities = 0;
    mariadb_get_infov(connection.handle(), MARIADB_CONNECTION_EXTENDED_SERVER_CAPABILITIES, &capabilities);
    if ((capabilities & (MARIADB_CLIENT_STMT_BULK_OPERATIONS >> 32)) == 0) return make_statement_list(connection, sql);
    return std::make_unique<Bulk>(connection, sql);
}

}  // namespace rh::mariadb
