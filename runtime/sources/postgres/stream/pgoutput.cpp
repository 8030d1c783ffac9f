#include "sources/postgres/stream/pgoutput.hpp"

#include "sources/postgres/stream/wire.hpp"

namespace rh::postgres::pgoutput {
namespace {

Begin read_begin(WireReader& in) {
    return {in.number<Lsn>(), in.time(), in.number<std::uint32_t>()};
}

Lsn read_commit(WireReader& in) {
    in.bytes(1 + sizeof(Lsn));
    return in.number<Lsn>();
}

Relation read_relation(WireReader& in) {
    Relation relation{in.number<std::uint32_t>(), in.string(), in.string(), in.byte() == 'f'};
    relation.attributes.resize(in.number<std::uint16_t>());
    for (Attribute& attribute : relation.attributes) {
        attribute.is_identity = (in.byte() & 1) != 0;
        attribute.name = in.string();
        attribute.type = in.number<std::uint32_t>();
        attribute.modifier = in.number<std::int32_t>();
    }
    return relation;
}

std::span<const Datum> read_tuple(WireReader& in, std::vector<Datum>& tuple) {
    tuple.resize(in.number<std::uint16_t>());
    for (Datum& datum : tuple) {
        datum = {static_cast<Datum::Kind>(in.byte())};
        if (datum.kind == Datum::Kind::Text) {
            datum.text = in.bytes(in.number<std::uint32_t>());
        } else if (datum.kind != Datum::Kind::Null && datum.kind != Datum::Kind::Unchanged) {
            fail_protocol();
        }
    }
    return tuple;
}

RowChange read_row(WireReader& in, Operation operation, std::vector<Datum>& before, std::vector<Datum>& after) {
    RowChange change{operation, in.number<std::uint32_t>()};
    char tag = in.byte();
    if (operation != Operation::Insert && (tag == 'K' || tag == 'O')) {
        change.old = tag == 'K' ? RowChange::Old::Identity : RowChange::Old::Whole;
        change.before = read_tuple(in, before);
        if (operation == Operation::Delete) return change;
        tag = in.byte();
    }
    if (tag != 'N' || operation == Operation::Delete) fail_protocol();
    change.after = read_tuple(in, after);
    return change;
}

std::vector<std::uint32_t> read_truncate(WireReader& in) {
    const auto count = in.number<std::uint32_t>();
    in.byte();
    std::vector<std::uint32_t> relations;
    while (relations.size() < count) relations.push_back(in.number<std::uint32_t>());
    return relations;
}

}  // namespace

void Decoder::decode(std::string_view message, Handler& handler) {
    WireReader in(message);
    switch (in.byte()) {
        case 'B': return handler.begin(read_begin(in));
        case 'C': return handler.commit(read_commit(in));
        case 'R': return handler.relation(read_relation(in));
        case 'I': return handler.row(read_row(in, Operation::Insert, before_, after_));
        case 'U': return handler.row(read_row(in, Operation::Update, before_, after_));
        case 'D': return handler.row(read_row(in, Operation::Delete, before_, after_));
        case 'T': return handler.truncate(read_truncate(in));
        // A replication origin and a type's name change no row.
        case 'O':
        case 'Y': return;
        default: fail_protocol();
    }
}

std::optional<Begin> as_begin(std::string_view message) {
    if (!message.starts_with('B')) return std::nullopt;
    WireReader in(message.substr(1));
    return read_begin(in);
}

}  // namespace rh::postgres::pgoutput
