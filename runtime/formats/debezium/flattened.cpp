#include "formats/debezium/flattened.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace rh {
namespace {

constexpr std::string_view prefix = "__";

/// What `add.fields` finds by a bare name. Any other field with the prefix is a column of the table.
constexpr auto source_fields = std::to_array<std::string_view>({"version",
                                                                "connector",
                                                                "name",
                                                                "snapshot",
                                                                "db",
                                                                "sequence",
                                                                "schema",
                                                                "table",
                                                                "txId",
                                                                "lsn",
                                                                "xmin",
                                                                "server_id",
                                                                "gtid",
                                                                "file",
                                                                "pos",
                                                                "row",
                                                                "thread",
                                                                "query",
                                                                "scn",
                                                                "commit_scn",
                                                                "lcr_position",
                                                                "rs_id",
                                                                "ssn",
                                                                "redo_thread",
                                                                "user_name",
                                                                "row_id",
                                                                "change_lsn",
                                                                "commit_lsn",
                                                                "event_serial_no",
                                                                "receiver",
                                                                "receiver_library"});
constexpr auto other_fields =
    std::to_array<std::string_view>({"ts_ms", "ts_us", "ts_ns", "total_order", "data_collection_order"});

void append(std::vector<Json>& object, const Json& member, std::string_view key) {
    const std::size_t place = object.size();
    object.insert(object.end(), &member, &member + member.span);
    object[place].key = key;
    object.front().span = static_cast<std::uint32_t>(object.size());
}

}  // namespace

void Flattened::read(const Json& payload) {
    op_ = {};
    is_deleted_.reset();
    for (std::vector<Json>* object : {&row_, &source_, &transaction_}) object->assign(1, {.kind = Json::Kind::Object});
    for (const Json& field : payload) {
        if (!field.key.starts_with(prefix) || !take_added(field)) append(row_, field, field.key);
    }
    tells_operation_ = !op_.empty();
    if (!tells_operation_) op_ = is_deleted_.value_or(false) ? "d" : "u";
}

bool Flattened::take_added(const Json& field) {
    constexpr std::string_view of_source = "source_";
    constexpr std::string_view of_transaction = "transaction_";
    const std::string_view name = field.key.substr(prefix.size());
    if (name == "op") {
        op_ = field.scalar();
    } else if (name == "deleted") {
        is_deleted_ = field.is_true();
    } else if (name.starts_with(of_source)) {
        append(source_, field, name.substr(of_source.size()));
    } else if (name.starts_with(of_transaction)) {
        append(transaction_, field, name.substr(of_transaction.size()));
    } else if (std::ranges::find(source_fields, name) != source_fields.end()) {
        append(source_, field, name);
    } else {
        return std::ranges::find(other_fields, name) != other_fields.end();
    }
    return true;
}

}  // namespace rh
