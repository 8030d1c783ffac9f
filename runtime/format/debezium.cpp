#include "format/debezium.hpp"

#include <xxhash.h>

#include <cstring>

#include "model/time.hpp"

namespace rh {
namespace {

constexpr std::string_view payload_key = R"("payload":)";
constexpr std::size_t most_schemas = 4096;

/// The members of `source` that are used, found in one pass.
struct SourceBlock {
    std::string_view connector, name, database, schema, table, snapshot, transaction, gtid, sequence, file, thread,
        user;
    const Json* millis = &Json::missing;
    const Json* micros = &Json::missing;
    const Json* lsn = &Json::missing;
    const Json* pos = &Json::missing;
    const Json* row = &Json::missing;
    bool is_last_of_snapshot = false;

    explicit SourceBlock(const Json& source) {
        for (const Json& member : source) {
            if (member.has_value()) take(member.key, member);
        }
    }

    [[gnu::always_inline]] void take(std::string_view key, const Json& member) {
        // clang-format off
        switch (key.size()) {
            case 2: if (is_word(key, "db")) database = member.text;
                    break;
            case 3: if (is_word(key, "lsn")) lsn = &member;
                    else if (is_word(key, "pos")) pos = &member;
                    else if (is_word(key, "row")) row = &member;
                    break;
            case 4: if (is_word(key, "name")) name = member.text;
                    else if (is_word(key, "txId")) transaction = member.text;
                    else if (is_word(key, "gtid")) gtid = member.text;
                    else if (is_word(key, "file")) file = member.text;
                    break;
            case 5: if (is_word(key, "table")) table = member.scalar();
                    else if (is_word(key, "ts_ms")) millis = &member;
                    else if (is_word(key, "ts_us")) micros = &member;
                    break;
            case 6: if (is_word(key, "schema")) schema = member.text;
                    else if (is_word(key, "thread")) thread = member.text;
                    break;
            case 7: if (is_word(key, "ts_usec")) micros = &member;
                    break;
            case 8: if (is_word(key, "snapshot")) snapshot = member.text;
                    else if (is_word(key, "sequence")) sequence = member.text;
                    break;
            case 9: if (is_word(key, "connector")) connector = member.text;
                    else if (is_word(key, "user_name")) user = member.text;
                    break;
            default: if (is_word(key, "last_snapshot_record")) is_last_of_snapshot = member.is_true();
        }
        // clang-format on
    }

    [[nodiscard]] bool is_mysql() const { return is_word(connector, "mysql") || is_word(connector, "mariadb"); }
    [[nodiscard]] bool is_postgres() const {
        return connector.empty() ? lsn->exists() || !schema.empty() : is_word(connector, "postgresql");
    }

    /// Changes come in the order of their commits, so an LSN alone can go back. `sequence` starts with the last commit.
    [[nodiscard]] LogPosition log_position() const {
        if (!file.empty()) return {log_file_number(file), pos->number<std::uint64_t>(), row->number<std::uint64_t>()};
        std::uint64_t last_commit = 0;
        if (is_word(sequence.substr(0, 2), "[\"")) read_leading_number(sequence.substr(2), last_commit);
        return {last_commit, lsn->kind == Json::Kind::Number ? lsn->number<std::uint64_t>() : 0, 0};
    }

    [[nodiscard]] SnapshotMark mark(std::string_view op) const {
        if (!is_word(op, "r") && !is_word(op, "c")) return SnapshotMark::None;
        if (snapshot.empty() || is_word(snapshot, "false"))
            return is_word(op, "r") ? SnapshotMark::Unmarked : SnapshotMark::None;
        if (is_word(snapshot, "last") || is_last_of_snapshot) return SnapshotMark::Last;
        if (is_word(snapshot, "last_in_data_collection")) return SnapshotMark::LastOfTable;
        if (snapshot.starts_with("first")) return SnapshotMark::First;
        if (is_word(snapshot, "true")) return SnapshotMark::Row;
        return is_word(op, "r") ? SnapshotMark::Unmarked : SnapshotMark::None;
    }
};

/// PostgreSQL's id is `txid:lsn`, and the LSN differs within one transaction.
std::string_view transaction_id(const Json& holder) {
    const std::string_view id = holder["id"].scalar();
    const std::size_t end = id.find_first_not_of("0123456789");
    return end != std::string_view::npos && id[end] == ':' ? id.substr(0, end) : id;
}

std::optional<Operation> operation_of(std::string_view op) {
    switch (op.size() == 1 ? op[0] : ' ') {
        case 'c':
        case 'r': return Operation::Insert;
        case 'u': return Operation::Update;
        case 'd': return Operation::Delete;
        case 't': return Operation::Clear;
        default: return std::nullopt;
    }
}

/// Tombstones, transaction marks, heartbeats and schema changes.
bool decode_other(const Json& payload, EventSink& sink) {
    const std::string_view status = payload["status"].scalar();
    if (status == "BEGIN" && payload["id"].exists()) {
        sink.begin(transaction_id(payload));
        return true;
    }
    if (status == "END" && payload["id"].exists()) {
        sink.commit(transaction_id(payload));
        return true;
    }
    if (payload["ddl"].exists() || payload["tableChanges"].exists()) return true;
    for (const Json& member : payload) {
        if (!member.key.starts_with("ts_")) return false;
    }
    return payload.kind == Json::Kind::Null || payload["ts_ms"].exists();
}

Event event_of(const SourceBlock& source, std::string_view op, const Json& transaction) {
    Event event;
    event.snapshot = source.mark(op);
    event.timestamp = source.micros->exists() ? source.micros->number() : micros_of(*source.millis, time::millis);
    event.commit_id = transaction.is_object() ? transaction_id(transaction) : std::string_view();
    if (event.commit_id.empty()) event.commit_id = source.transaction.empty() ? source.gtid : source.transaction;
    event.system = source.name;
    event.user = source.user;
    event.job_number = source.thread;

    RawChange& change = event.change;
    change.delivery = event.snapshot == SnapshotMark::None ? Delivery::Streamed : Delivery::Snapshot;
    change.dialect = source.is_mysql() ? Dialect::DebeziumMysql : Dialect::Debezium;
    change.may_have_fillers = source.is_postgres();
    change.schema = source.schema.empty() ? source.database : source.schema;
    change.table = source.table;
    return event;
}

}  // namespace

std::size_t DebeziumDecoder::TextHash::operator()(std::string_view text) const {
    return XXH3_64bits(text.data(), text.size());
}

DebeziumDecoder::DebeziumDecoder(WireTypes& types, std::string placeholder, bool tells_positions)
    : types_(types), placeholder_(std::move(placeholder)), tells_positions_(tells_positions) {}

std::string_view DebeziumDecoder::payload_after_known_schema(std::string_view record) {
    if (!record.starts_with(R"({"schema")") || !record.ends_with('}')) return {};
    if (!schema_ || !schema_->first.ends_with(payload_key) || !record.starts_with(schema_->first)) {
        const void* key = memmem(record.data(), record.size(), payload_key.data(), payload_key.size());
        if (!key) return {};
        const auto found =
            schemas_.find(std::string_view(record.data(), static_cast<const char*>(key) + payload_key.size()));
        if (found == schemas_.end()) return {};
        schema_ = &*found;
    }
    return record.substr(schema_->first.size(), record.size() - schema_->first.size() - 1);
}

void DebeziumDecoder::use_schema(std::string_view bytes, const Json& schema) {
    auto found = schemas_.find(bytes);
    if (found == schemas_.end()) {
        if (schemas_.size() == most_schemas) schemas_.clear();
        found = schemas_.emplace(bytes, DebeziumSchema(schema, types_)).first;
    }
    schema_ = &*found;
}

bool DebeziumDecoder::decode(const Json& root, EventSink& sink) {
    schema_ = nullptr;
    const Json& payload = root["payload"];
    if (!payload.exists()) return decode_payload(root, sink);
    if (const Json& schema = root["schema"]; schema.is_object()) {
        std::string_view lead;
        if (&schema == &*root.begin() && &payload == &schema + schema.span && !payload.is_string()) {
            lead = {root.text.data(), payload.text.data()};
            lead = lead.substr(0, lead.rfind(':') + 1);
        }
        use_schema(lead.empty() ? schema.text : lead, schema);
    }
    return decode_payload(payload, sink);
}

bool DebeziumDecoder::decode_payload(const Json& payload, EventSink& sink) {
    const Json& op = payload["op"];
    const Json& before = payload["before"];
    const Json& after = payload["after"];
    const Json& source = payload["source"];
    if (!op.exists() && !(source.is_object() && (before.exists() || after.exists()))) {
        return decode_other(payload, sink);
    }
    if (is_word(op.text, "m")) return true;

    const SourceBlock block(source);
    Event event = event_of(block, op.text, payload["transaction"]);
    if (tells_positions_) event.log_position = block.log_position();
    if (event.timestamp == 0 && event.snapshot != SnapshotMark::None) {
        event.timestamp = micros_of(payload["ts_ms"], time::millis);
    }
    const std::optional<Operation> operation = operation_of(op.text);
    scratch_.clear();
    read_image(before, before_);
    read_image(after, after_);
    if (operation == Operation::Clear && schema_ && after_.empty()) {
        for (const auto& field : schema_->second.fields) after_.push_back({field.name, Cell::Absent, {}, field.wire});
    }
    event.change.operation = operation.value_or(Operation::Update);
    event.change.before = image_of(before_);
    event.change.after = image_of(after_);
    event.change.names_every_column = !after_.empty();
    deliver(event, sink, operation ? "" : "the change has no `op` that Debezium writes");
    return true;
}

void DebeziumDecoder::read_image(const Json& image, std::vector<RawField>& fields) {
    fields.clear();
    if (!image.is_object()) return;
    for (const Json& value : image) {
        const WireType* wire = schema_ ? schema_->second.find(value.key, fields.size()) : nullptr;
        RawField& field = add_field(fields, value.key, value, wire);
        if (placeholder_.matches(value)) {
            field.cell = Cell::Unavailable;
            field.value = {};
        } else if (value.is_object()) {
            flatten_struct(value, field, scratch_);
        }
    }
}

}  // namespace rh
