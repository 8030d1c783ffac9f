#include "sources/postgres/load/table_copy.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "model/types/time.hpp"
#include "support/text.hpp"

namespace rh::postgres {
namespace {

using pgoutput::Datum;

char unescaped(char letter) {
    constexpr std::string_view letters = "bfnrtv";
    const std::size_t index = letters.find(letter);
    return index == std::string_view::npos ? letter : "\b\f\n\r\t\v"[index];
}

/// Cuts a line of COPY's text format at its tabs and its final newline, and undoes the escapes in place.
void split_line(std::span<char> line, std::vector<Datum>& fields) {
    fields.clear();
    char* start = line.data();
    char* out = start;
    bool is_null = false;
    for (char* in = start, * const end = start + line.size(); in < end; ++in) {
        if (*in == '\t' || *in == '\n') {
            fields.push_back({is_null ? Datum::Kind::Null : Datum::Kind::Text, std::string_view(start, out)});
            start = out = in + 1;
            is_null = false;
        } else if (*in == '\\' && in + 1 < end) {
            is_null = *++in == 'N';
            *out++ = unescaped(*in);
        } else {
            *out++ = *in;
        }
    }
}

std::string copy_statement(const PublishedTable& table) {
    std::vector<std::string> names;
    for (const Column& column : table.columns) names.push_back(quote_name(column.name));
    return fmt::format("COPY (SELECT {} FROM {}{}{}) TO STDOUT", join(names), table.from(),
                       table.row_filter.empty() ? "" : " WHERE ", table.row_filter);
}

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace

TableCopy::TableCopy(Snapshot& snapshot, Catalog& catalog, const Limits& limits, const TableSync& sync,
                     std::uint64_t salt)
    : snapshot_(snapshot),
      catalog_(catalog),
      limits_(limits),
      sync_(sync),
      members_(members_of(sync.table, snapshot.tables())),
      copy_(snapshot.connection()),
      seed_(hash_of(sync.table.qualified(), salt)),
      began_(time::now_micros()) {}

double TableCopy::estimated_rows() const {
    double rows = 0;
    for (const PublishedTable* member : members_) rows += member->estimated_rows;
    return rows;
}

Origin TableCopy::origin_in(Arena& arena) const {
    const bool is_partition = maker_ && maker_->table().name() != sync_.table;
    return {.timestamp = began_,
            .part = arena.copy(sync_.part).data(),
            .position = format_lsn(snapshot_.visibility().position, arena),
            .member = is_partition ? arena.copy(maker_->table().name().name).data() : "",
            .journal = snapshot_.config().slot.c_str(),
            .system = arena.copy(PQhost(snapshot_.connection().handle())).data()};
}

void TableCopy::add(Batch& batch, RowMaker& maker, const Origin& origin) const {
    maker.add(batch, sync_.table, origin, [&](std::size_t rule) { return rule == sync_.rule; });
}

void TableCopy::add_step(Batch& batch, Operation operation) {
    RowMaker maker(catalog_, *members_.front());
    maker.set_table_operation(operation, Delivery::Refresh);
    Origin origin = origin_in(batch.arena);
    origin.digest = hash_of(name_of(operation), seed_);
    add(batch, maker, origin);
}

void TableCopy::start_member() {
    const PublishedTable& member = *members_[next_member_++];
    snapshot_.connection().run(copy_statement(member));
    maker_.emplace(catalog_, member);
}

bool TableCopy::add_rows(Batch& batch, Duration wait) {
    if (!maker_) start_member();
    Origin origin = origin_in(batch.arena);
    bool has_waited = false;
    while (batch.bytes() < Batch::usual_bytes) {
        const CopyReader::Got got = copy_.next();
        if (got == CopyReader::Got::End) {
            maker_.reset();
            return next_member_ < members_.size();
        }
        if (got == CopyReader::Got::Message) {
            add_row(batch, copy_.message(), origin);
            has_waited = false;
        } else if (std::exchange(has_waited, true)) {
            break;
        } else {
            await_input(PQsocket(snapshot_.connection().handle()), wait);
        }
    }
    return true;
}

void TableCopy::add_row(Batch& batch, std::span<char> line, Origin& origin) {
    require_within_limit(line.size(), limits_, sync_.table);
    origin.sequence = origin.record_number = ++rows_;
    origin.digest = hash_of({line.data(), line.size()}, seed_);
    split_line(line, fields_);
    maker_->set_row({.after = fields_}, Delivery::Refresh);
    add(batch, *maker_, origin);
}

}  // namespace rh::postgres
