// Input: messages of pgoutput, with the bytes FE FE between them.
#include "sources/postgres/stream/pgoutput.hpp"

#include <set>

#include "changes.hpp"
#include "clients/postgres/types.hpp"
#include "sources/postgres/row_maker.hpp"
#include "sources/postgres/stream/wire.hpp"
#include "support/utf8.hpp"

using namespace rh;
using namespace rh::postgres;

namespace {

/// Writes each message again from what was decoded, and makes changes of the rows of the last relation.
class Echo final : public pgoutput::Handler {
public:
    Echo(Catalog& catalog, Batch& batch) : catalog_(catalog), batch_(batch) {}

    void take(std::string_view message) {
        message_ = message;
        echo_ = message.substr(0, 1);
        decoder_.decode(message, *this);
    }

private:
    void begin(const pgoutput::Begin& begin) override {
        put(begin.commit);
        put(begin.time - WireReader::micros_to_2000);
        put(begin.xid);
        expect_same();
        EXPECT(pgoutput::as_begin(message_)->xid == begin.xid);
    }

    void commit(Lsn end) override {
        put_unread(1 + sizeof(Lsn));
        put(end);
        expect_same();
    }

    void relation(const pgoutput::Relation& relation) override {
        put(relation.id);
        put_string(relation.schema);
        put_string(relation.name);
        put_unread(1);
        put(static_cast<std::uint16_t>(relation.attributes.size()));
        for (const pgoutput::Attribute& attribute : relation.attributes) {
            put_unread(1);
            put_string(attribute.name);
            put(attribute.type);
            put(attribute.modifier);
        }
        expect_same();
        describe(relation);
    }

    void row(const pgoutput::RowChange& change) override {
        using Old = pgoutput::RowChange::Old;
        put(change.relation);
        if (change.old != Old::None) put_tuple(change.old == Old::Identity ? 'K' : 'O', change.before);
        if (change.operation != Operation::Delete) put_tuple('N', change.after);
        expect_same();
        // The server converts all text to UTF-8, and refuses what it cannot convert.
        const auto is_text = [](const pgoutput::Datum& datum) { return is_utf8(datum.text); };
        if (!maker_ || !std::all_of(change.before.begin(), change.before.end(), is_text)) return;
        if (!std::all_of(change.after.begin(), change.after.end(), is_text)) return;
        maker_->set_row(change, Delivery::Streamed);
        const TableName& name = maker_->table().name();
        for (const SourceTable* table : catalog_.tables_taking(name.schema, name.name))
            maker_->add(batch_, table->slot, {});
    }

    void truncate(std::span<const std::uint32_t> relations) override {
        put(static_cast<std::uint32_t>(relations.size()));
        put_unread(1);
        for (const std::uint32_t id : relations) put(id);
        expect_same();
    }

    /// Stands in for the server's catalog, which holds no other names and modifiers than these.
    void describe(const pgoutput::Relation& relation) {
        maker_.reset();
        if (relation.name.empty() || !is_utf8(relation.name) || !is_utf8(relation.schema)) return;
        SentTable table{.lineage = {{std::string(relation.schema), std::string(relation.name)}}};
        std::set<std::string_view> names;
        std::vector<bool> is_identity;
        for (const pgoutput::Attribute& attribute : relation.attributes) {
            const Type type = type_of(attribute.type, attribute.modifier, "point");
            if (!is_utf8(attribute.name) || !names.insert(attribute.name).second) return;
            if (parse_type(to_string(type)) != type) return;
            table.columns.push_back({std::string(attribute.name), type});
            is_identity.push_back(attribute.is_identity);
            if (attribute.is_identity) table.key.emplace_back(attribute.name);
        }
        maker_.emplace(catalog_, std::move(table)).set_identity(std::move(is_identity));
    }

    template <class Number>
    void put(Number number) {
        for (int shift = 8 * sizeof number - 8; shift >= 0; shift -= 8) echo_ += static_cast<char>(number >> shift);
    }
    void put_string(std::string_view text) { echo_.append(text).append(1, '\0'); }
    void put_unread(std::size_t size) { echo_ += message_.substr(echo_.size(), size); }

    void put_tuple(char tag, std::span<const pgoutput::Datum> tuple) {
        put(tag);
        put(static_cast<std::uint16_t>(tuple.size()));
        for (const pgoutput::Datum& datum : tuple) {
            put(static_cast<char>(datum.kind));
            if (datum.kind != pgoutput::Datum::Kind::Text) continue;
            put(static_cast<std::uint32_t>(datum.text.size()));
            echo_ += datum.text;
        }
    }

    void expect_same() const { EXPECT(message_.starts_with(echo_)); }

    Catalog& catalog_;
    Batch& batch_;
    pgoutput::Decoder decoder_;
    std::optional<RowMaker> maker_;
    std::string_view message_;
    std::string echo_;
};

}  // namespace

FUZZ(input) {
    static const PipelineConfig pipeline = fuzz::map_of_all_types();
    Catalog catalog(pipeline, {});
    Batch batch;
    Echo echo(catalog, batch);
    constexpr std::string_view between = "\xFE\xFE";
    while (!input.empty()) {
        const std::string_view piece = input.substr(0, input.find(between));
        input.remove_prefix(std::min(input.size(), piece.size() + between.size()));
        // A copy of just its size, so that a read past its end is seen.
        const std::vector<char> message(piece.begin(), piece.end());
        fuzz::unless_refused([&] { return echo.take({message.data(), message.size()}), true; });
    }
    fuzz::check_changes(batch, pipeline);
}
