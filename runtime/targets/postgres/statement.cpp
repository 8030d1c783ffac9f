#include <fmt/core.h>

#include <atomic>
#include <cstdlib>

#include "clients/postgres/types.hpp"
#include "targets/postgres/session.hpp"

namespace rh::postgres {
namespace {

class RowReader {
public:
    explicit RowReader(const Result& result) : row_(result.columns()) {
        for (int at = 0; at < result.columns(); ++at) {
            PGresult* const handle = result.handle();
            columns_.push_back({PQfname(handle, at), type_of(PQftype(handle, at), PQfmod(handle, at))});
        }
    }

    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

    Row read(const Result& result, int row) {
        arena_.clear();
        for (int at = 0; at < result.columns(); ++at) {
            row_[at] = result.is_null(row, at) ? Value::null() : decode(result.text(row, at), columns_[at], arena_);
        }
        return row_;
    }

private:
    std::vector<Column> columns_;
    std::vector<Value> row_;
    Arena arena_;
};

/// The server drops a connection that sends more, which looks like a transient fault and would be tried for ever.
void require_one_message(Row parameters) {
    constexpr std::size_t most_bytes = (1 << 30) - (1 << 20);
    std::size_t bytes = 0;
    for (const Value value : parameters) {
        if (value.is_string()) bytes += value.as_string().size() * (value.kind() == Value::Kind::Bytes ? 2 : 1);
    }
    if (bytes <= most_bytes) return;
    fail(Fault::Row, code::limit, fmt::format("the row needs {} bytes, and PostgreSQL takes {}", bytes, most_bytes),
         "leave the large column out with `exclude`");
}

class Statement final : public sql::Statement {
public:
    Statement(Session& session, std::string sql, Author author)
        : session_(session), prepared_(session, std::move(sql), author), author_(author) {}

    bool queue(Row parameters, std::optional<std::uint64_t> rows) override {
        encode(parameters);
        return session_.queue(prepared_.name(), arguments_, rows, author_);
    }

    std::uint64_t run(Row parameters, RowSink* rows) override {
        encode(parameters);
        std::optional<RowReader> reader;
        std::function<void(const Result&)> take;
        if (rows != nullptr) {
            take = [&](const Result& result) {
                if (!reader) rows->columns(Table{.columns = reader.emplace(result).columns()}.column_names());
                for (int row = 0; row < result.rows(); ++row) rows->row(reader->read(result, row));
            };
        }
        try {
            const Result result = session_.run(prepared_.name(), arguments_, author_, take);
            if (std::string_view(PQcmdStatus(result.handle())).starts_with("SELECT")) return 0;
            return std::strtoull(PQcmdTuples(result.handle()), nullptr, 10);
        } catch (const Error& error) {
            // Someone has altered the table under the statement.
            if (error.failure().code == code::restart) prepared_.forget();
            throw;
        }
    }

private:
    void encode(Row parameters) {
        require_one_message(parameters);
        arena_.clear();
        arguments_.values.clear();
        for (const Value value : parameters) arguments_.values.push_back(text_parameter(value, arena_));
    }

    Session& session_;
    PreparedName prepared_;
    Author author_;
    Arguments arguments_;
    Arena arena_;
};

/// It is declared WITH HOLD only outside a transaction, since the server must then store all of its rows.
class PostgresCursor final : public Cursor {
public:
    PostgresCursor(Session& session, const std::string& sql) : session_(session) {
        static std::atomic<std::uint64_t> cursors;
        name_ = "rowhook_" + std::to_string(++cursors);
        Connection& connection = session.settled();
        held_ = PQtransactionStatus(connection.handle()) == PQTRANS_IDLE;
        run(fmt::format("DECLARE {} NO SCROLL CURSOR {} FOR {}", name_, held_ ? "WITH HOLD" : "", sql));
        fetch();
        reader_.emplace(page_);
    }

    ~PostgresCursor() override {
        if (held_) session_.discard("CLOSE " + name_);
    }

    [[nodiscard]] const std::vector<Column>& columns() const override { return reader_->columns(); }

    std::optional<Row> next() override {
        if (next_ == page_rows) fetch();
        if (next_ == page_.rows()) return std::nullopt;
        return reader_->read(page_, next_++);
    }

private:
    static constexpr int page_rows = 500;

    Result run(const std::string& sql) {
        Connection& connection = session_.settled();
        const auto call = connection.waiting();
        return connection.checked(Result(PQexec(connection.handle(), sql.c_str())), Author::User);
    }

    void fetch() {
        page_ = run(fmt::format("FETCH {} FROM {}", page_rows, name_));
        next_ = 0;
    }

    Session& session_;
    std::string name_;
    bool held_ = false;
    Result page_;
    int next_ = 0;
    std::optional<RowReader> reader_;
};

}  // namespace

std::unique_ptr<sql::Statement> make_statement(Session& session, const std::string& sql, Author author) {
    return std::make_unique<Statement>(session, sql, author);
}

std::unique_ptr<Cursor> make_cursor(Session& session, const std::string& sql) {
    return std::make_unique<PostgresCursor>(session, sql);
}

}  // namespace rh::postgres
