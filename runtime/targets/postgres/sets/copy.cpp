#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "clients/postgres/types.hpp"
#include "support/text.hpp"
#include "targets/postgres/dialect.hpp"
#include "targets/postgres/encode.hpp"
#include "targets/postgres/sets/sets.hpp"
#include "targets/sql/table_sql.hpp"

namespace rh::postgres {
namespace {

using namespace std::string_view_literals;

/// The signature, no flags and no extension.
constexpr std::string_view binary_header = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv;
constexpr std::uint16_t binary_trailer = UINT16_MAX;
/// The server works on one piece while the next is encoded.
constexpr std::size_t piece_bytes = 32 << 10;

/// COPY hands the column's modifier to the reader of its type, and `1` is then an hour in an `interval hour`.
bool copy_reads_otherwise(const Column& column) {
    return column.type.spelling.starts_with("interval ");
}

class Copy final : public sql::SetStatement {
public:
    Copy(Session& session, const std::string& table, const std::vector<Column>& columns) : session_(session) {
        const Result found =
            session.settled().run("SELECT format_type(reltype, NULL) FROM pg_class WHERE oid = $1::regclass", {table});
        std::vector<std::string> names;
        std::vector<std::string> fields;
        for (const Column& column : columns) {
            names.push_back(sql_dialect().quote_name(column.name));
            fields.push_back(fmt::format("(NULL::{}).{}", found.text(0, 0), names.back()));
            formats_.push_back(format_of(column.type));
            has_formats_ = has_formats_ && column.type.kind != TypeKind::Other;
        }
        text_sql_ = fmt::format("COPY {} ({}) FROM STDIN", table, join(names));
        // Binary data names no types, so the bytes of a bigint would pass for a double after someone's ALTER TABLE.
        binary_sql_ = fmt::format("LOCK ONLY {} IN ROW EXCLUSIVE MODE; SELECT {}; {} (FORMAT binary)", table,
                                  join(fields), text_sql_);
    }

    std::optional<std::uint64_t> run(Row parameters, std::size_t width, std::uint64_t /*expected*/) override {
        const std::size_t rows = parameters.size() / width;
        if (has_formats_) copy_binary(parameters);
        if (parameters.empty()) return rows;
        const std::size_t as_binary = rows - parameters.size() / width;
        return finish() ? as_binary + copy_text(parameters) : 0;
    }

    bool finish() override {
        if (!std::exchange(is_open_, false)) return true;
        wire_.put16(binary_trailer);
        return end() == rows_under_way_;
    }

private:
    /// Takes rows from the front of `rest` until one has a value with no binary form, and leaves the COPY open.
    void copy_binary(Row& rest) {
        if (!is_open_) {
            start(binary_sql_);
            wire_.put(binary_header);
            is_open_ = true;
            rows_under_way_ = 0;
        }
        for (; has_formats_ && !rest.empty() && put_binary(rest); ++rows_under_way_) {
            rest = rest.subspan(formats_.size());
            if (wire_.size() >= piece_bytes) send();
        }
    }

    bool put_binary(Row row) {
        const std::size_t before = wire_.size();
        wire_.put16(formats_.size());
        for (std::size_t at = 0; at < formats_.size(); ++at) {
            if (formats_[at].put(row[at], wire_)) continue;
            wire_.cut_to(before);
            return false;
        }
        return true;
    }

    /// The rows are encoded first, so that no refusal of a value can leave the connection inside COPY.
    std::uint64_t copy_text(Row values) {
        wire_.cut_to(0);
        Arena arena;
        for (std::size_t at = 0; at < values.size(); ++at) {
            arena.clear();
            put_text(text_parameter(values[at], arena));
            wire_.put((at + 1) % formats_.size() == 0 ? "\n" : "\t");
        }
        const std::size_t encoded = wire_.size();
        start(text_sql_);
        wire_.cut_to(encoded);
        return end();
    }

    void put_text(const char* text) {
        if (text == nullptr) return wire_.put("\\N");
        while (true) {
            const std::size_t plain = std::strcspn(text, "\\\n\r\t");
            wire_.put({text, plain});
            const char special = text[plain];
            if (special == '\0') return;
            wire_.put(special == '\n' ? "\\n" : special == '\r' ? "\\r" : special == '\t' ? "\\t" : "\\\\");
            text += plain + 1;
        }
    }

    void start(const std::string& sql) {
        wire_.cut_to(0);
        connection_ = &session_.send_after_waiting(sql);
        const auto call = connection_->waiting();
        Result refusal;
        while (Result result{PQgetResult(connection_->handle())}) {
            const ExecStatusType status = PQresultStatus(result.handle());
            if (status == PGRES_COPY_IN) return;
            if (status == PGRES_TUPLES_OK) compare_types(result);
            if (result.failed() && !refusal) refusal = std::move(result);
        }
        connection_->raise(refusal);
    }

    void compare_types(const Result& fields) {
        for (int at = 0; at < fields.columns(); ++at) {
            const Type type = type_of(PQftype(fields.handle(), at), PQfmod(fields.handle(), at));
            if (type.kind == TypeKind::Other || format_of(type).oid != formats_[at].oid) has_formats_ = false;
        }
    }

    void send() {
        const auto call = connection_->waiting();
        if (PQputCopyData(connection_->handle(), wire_.data(), static_cast<int>(wire_.size())) != 1) {
            connection_->raise();
        }
        wire_.cut_to(0);
    }

    std::uint64_t end() {
        const auto call = connection_->waiting();
        send();
        if (PQputCopyEnd(connection_->handle(), nullptr) != 1) connection_->raise();
        return std::strtoull(PQcmdTuples(connection_->checked(session_.receive()).handle()), nullptr, 10);
    }

    Session& session_;
    Connection* connection_ = nullptr;
    std::vector<Format> formats_;
    bool has_formats_ = true;
    bool is_open_ = false;
    std::uint64_t rows_under_way_ = 0;
    std::string text_sql_;
    std::string binary_sql_;
    Wire& wire_ = session_.wire();
};

}  // namespace

std::unique_ptr<sql::SetStatement> make_copy(Session& session, const sql::SqlTableInfo& layout,
                                             const std::string& shape) {
    std::vector<Column> columns;
    for (const sql::Parameter parameter : sql::write_table_sql(layout, shape).parameters) {
        columns.push_back(layout.columns[parameter.column].facts);
    }
    if (std::any_of(columns.begin(), columns.end(), copy_reads_otherwise)) return nullptr;
    return std::make_unique<Copy>(session, layout.quoted_name, columns);
}

}  // namespace rh::postgres
