#include <fmt/core.h>

#include "formats/decoder.hpp"
#include "model/types/time.hpp"

namespace rh {
namespace {

WireType postgres_type(std::string_view spelling) {
    // The quoted "char" is a type of one byte.
    if (spelling == "\"char\"" || spelling == "name") return {};
    return {parse_standard_type(spelling).value_or(other_type(spelling))};
}

std::optional<Operation> operation_of_action(std::string_view name) {
    if (name == "I" || name == "insert") return Operation::Insert;
    if (name == "U" || name == "update") return Operation::Update;
    if (name == "D" || name == "delete") return Operation::Delete;
    if (name == "T" || name == "truncate") return Operation::Clear;
    return std::nullopt;
}

class Wal2jsonDecoder final : public Decoder {
public:
    explicit Wal2jsonDecoder(WireTypes& types) : new_types_(types, postgres_type), old_types_(types, postgres_type) {}

    bool decode(const Json& root, EventSink& sink) override {
        item_ = {};
        if (const Json& action = root["action"]; action.is_string()) {
            decode_action(action.text, root, sink);
            return true;
        }
        const Json& changes = root["change"];
        if (changes.is_array()) decode_transaction(changes, root, sink);
        return changes.is_array();
    }

    [[nodiscard]] std::string record_of_change(std::string_view record) const override {
        return item_.empty() ? std::string(record) : fmt::format(R"({{"change":[{}]}})", item_);
    }

private:
    /// Version 1: one record is a transaction.
    void decode_transaction(const Json& changes, const Json& root, EventSink& sink) {
        const std::string_view xid = root["xid"].scalar();
        const Json& next_lsn = root["nextlsn"];
        const std::uint64_t commit_lsn = lsn_of(next_lsn);
        const std::int64_t timestamp = timestamp_of(root["timestamp"]);
        std::uint64_t index = 0;
        sink.begin(xid, 0);
        for (const Json& item : changes) {
            const std::string_view kind = item["kind"].scalar();
            if (kind == "message") continue;
            const Json& old = item["oldkeys"];
            const bool has_new =
                read_arrays(item["columnnames"], item["columntypes"], item["columnvalues"], new_types_, after_);
            const bool has_old = read_arrays(old["keynames"], old["keytypes"], old["keyvalues"], old_types_, before_);
            read_names(item["pk"]["pknames"], key_);
            item_ = item.is_string() ? "null" : item.text;
            Event event;
            event.commit_id = xid;
            event.timestamp = timestamp;
            event.source_position = next_lsn.scalar();
            event.log_position = wal2json_position(commit_lsn, index++);
            if (old["keynames"].is_array()) event.change.gaps = Gaps::NullsLeftOut;
            finish(event, kind, item, has_new && has_old, sink);
        }
        sink.commit(xid);
    }

    /// Version 2: one record is a change or a mark.
    void decode_action(std::string_view action, const Json& root, EventSink& sink) {
        const std::string_view xid = root["xid"].scalar();
        if (action == "M") return;
        if (action == "B" || action == "C") {
            const bool begins = action == "B";
            xid_ = begins ? xid : "";
            commit_time_ = begins ? timestamp_of(root["timestamp"]) : 0;
            if (!begins) return sink.commit(xid);
            return sink.begin(xid, lsn_of(root["nextlsn"].exists() ? root["nextlsn"] : root["lsn"]));
        }
        const bool has_new = read_list(root["columns"], new_types_, after_);
        const bool has_old = read_list(root["identity"], old_types_, before_);
        key_.clear();
        for (const Json& column : root["pk"]) key_.push_back(column["name"].text);
        Event event;
        event.commit_id = xid.empty() ? xid_ : xid;
        event.timestamp = commit_time_ != 0 ? commit_time_ : timestamp_of(root["timestamp"]);
        const Json& lsn = root["lsn"];
        event.source_position = lsn.scalar();
        event.log_position = wal2json_position(lsn, event.commit_id);
        finish(event, action, root, has_new && has_old, sink);
    }

    void finish(Event& event, std::string_view kind, const Json& item, bool is_whole, EventSink& sink) const {
        const std::optional<Operation> operation = operation_of_action(kind);
        RawChange& change = event.change;
        change.operation = operation.value_or(Operation::Update);
        change.dialect = Dialect::Postgres;
        change.database_kind = database_kinds::postgres;
        change.names_every_column = operation == Operation::Insert;
        change.is_in_schema = true;
        change.schema = item["schema"].scalar();
        change.table = item["table"].scalar();
        change.key = key_;
        change.before = change.gaps == Gaps::NullsLeftOut ? RawImage(before_) : image_of(before_);
        change.after = image_of(after_);
        if (!operation) return deliver(event, sink, "the change is of no kind that wal2json writes");
        deliver(event, sink, is_whole ? "" : "the change does not have one value for each column name");
    }

    static bool read_arrays(const Json& names, const Json& types, const Json& values, TypeSpellings& spellings,
                            std::vector<RawField>& fields) {
        fields.clear();
        if (names.count() != values.count()) return false;
        auto type = types.begin();
        auto value = values.begin();
        for (const Json& name : names) {
            const WireType* wire = nullptr;
            if (type != types.end()) {
                wire = spellings.find(type->scalar());
                ++type;
            }
            fields.emplace_back(field_of(name.text, *value, wire));
            ++value;
        }
        return true;
    }

    static bool read_list(const Json& columns, TypeSpellings& spellings, std::vector<RawField>& fields) {
        fields.clear();
        for (const Json& column : columns) {
            const Json& name = column["name"];
            const Json& value = column["value"];
            if (!name.is_string() || !value.exists()) return false;
            fields.emplace_back(field_of(name.text, value, spellings.find(column["type"].scalar())));
        }
        return true;
    }

    static std::int64_t timestamp_of(const Json& text) {
        return text.is_string() ? time::to_micros(text.text).value_or(0) : 0;
    }

    TypeSpellings new_types_;
    TypeSpellings old_types_;
    std::vector<RawField> before_;
    std::vector<RawField> after_;
    std::vector<std::string_view> key_;
    std::string_view item_;  ///< The change at hand in a record of version 1.

    // What the begin mark said.
    std::string xid_;
    std::int64_t commit_time_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> make_wal2json_decoder(WireTypes& types) {
    return std::make_unique<Wal2jsonDecoder>(types);
}

}  // namespace rh
