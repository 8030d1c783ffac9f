#include "formats/debezium/debezium_source.hpp"

#include "formats/values/database_kinds.hpp"
#include "model/types/time.hpp"

namespace rh {

SnapshotMark DebeziumSource::mark(std::string_view op) const {
    if (op != "r" && op != "c") return SnapshotMark::None;
    const std::string_view snapshot = text(Member::Snapshot);
    if (snapshot.empty() || snapshot == "false") return op == "r" ? SnapshotMark::Unmarked : SnapshotMark::None;
    if (snapshot == "last" || (*this)[Member::LastSnapshotRecord].is_true()) return SnapshotMark::Last;
    if (snapshot == "last_in_data_collection") return SnapshotMark::LastOfTable;
    if (snapshot.starts_with("first")) return SnapshotMark::First;
    if (snapshot == "true") return SnapshotMark::Row;
    return op == "r" ? SnapshotMark::Unmarked : SnapshotMark::None;
}

std::int64_t DebeziumSource::timestamp() const {
    for (const Member member : {Member::Micros, Member::OlderMicros}) {
        if (const Json& micros = (*this)[member]; micros.exists()) return micros.number();
    }
    return micros_of((*this)[Member::Millis], time::millis);
}

void DebeziumSource::describe(Event& event, std::string_view op) const {
    event.snapshot = mark(op);
    event.timestamp = timestamp();
    if (event.commit_id.empty()) event.commit_id = text(Member::Transaction, Member::Gtid);
    // SQL Server and Db2 know a transaction by its commit. The rows of their snapshots all have one such LSN.
    if (event.commit_id.empty() && event.snapshot == SnapshotMark::None) event.commit_id = text(Member::CommitLsn);
    event.system = text(Member::Name);
    event.user = text(Member::User);
    event.job_number = text(Member::Thread);
    for (const Member member : {Member::Lsn, Member::Gtid, Member::Scn, Member::ChangeLsn}) {
        event.source_position = text(member);
        if (!event.source_position.empty()) break;
    }
    if (event.source_position.empty()) {
        event.source_file = text(Member::File);
        event.source_position = text(Member::Pos);
    }

    const std::string_view connector = text(Member::Connector);
    const bool is_mysql = connector == "mysql" || connector == "mariadb";
    RawChange& change = event.change;
    change.delivery = event.snapshot == SnapshotMark::None ? Delivery::Streamed : Delivery::Snapshot;
    change.dialect = is_mysql                ? Dialect::DebeziumMysql
                     : connector == "oracle" ? Dialect::DebeziumOracle
                                             : Dialect::Debezium;
    const bool may_be_postgres =
        connector.empty() ? (*this)[Member::Lsn].exists() || !text(Member::Schema).empty() : connector == "postgresql";
    change.gaps = may_be_postgres ? Gaps::FilledInBefore : connector == "oracle" ? Gaps::FilledInBoth : Gaps::None;
    const bool is_other = connector == "oracle" || connector == "sqlserver" || connector == "db2";
    change.database_kind = is_mysql                    ? database_kinds::mariadb
                           : connector == "postgresql" ? database_kinds::postgres
                           : is_other                  ? database_kinds::other
                                                       : nullptr;
    change.is_in_schema = connector.empty() ? (*this)[Member::Lsn].exists() : connector == "postgresql";
    change.schema = text(Member::Schema, Member::Database);
    if (!text(Member::Schema).empty()) change.database = text(Member::Database);
    change.table = (*this)[Member::Table].scalar();
}

}  // namespace rh
