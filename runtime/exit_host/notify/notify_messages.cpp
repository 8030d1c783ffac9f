#include <fmt/core.h>
#include <syslog.h>

#include "exit_host/notify/notify.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace rh::exits {
namespace {

template <class Data>
std::string counts_of(const Data& data) {
    return fmt::format("import={} read={} skipped={} rejected={} sent={} data_errors={}", data.import, data.read,
                       data.skipped, data.rejected, data.sent, data.data_errors);
}

/// `method: msg` gets the events of `exit_eon`, where nothing is cut. Empty for any other.
std::string message_of(const rh_notify& event) {
    const auto& data = event.data;
    switch (event.event) {
        case RH_NOTIFY_INITIALIZE_EON:
            return fmt::format("initialize version={} user={} string={}", data.initialize_eon.version,
                               json_string(data.initialize_eon.user_name), json_string(data.initialize_eon.string));
        case RH_NOTIFY_CLIENT_ERROR: return fmt::format("client_error code={}", data.client_error.code);
        case RH_NOTIFY_DATABASE_ERROR: return fmt::format("database_error code={}", data.database_error.code);
        case RH_NOTIFY_EXIT: return fmt::format("exit code={}", data.exit.code);
        case RH_NOTIFY_DATABASE_RESTART: return "database_restart";
        case RH_NOTIFY_TABLE_STATISTICS64:
            return fmt::format("table_statistics type={} database={} table={} count={}", data.table_statistics64.type,
                               json_string(data.table_statistics64.database),
                               json_string(data.table_statistics64.table), data.table_statistics64.count);
        case RH_NOTIFY_IMPORT_BEGIN: return fmt::format("import_begin import={}", data.import_begin.import);
        case RH_NOTIFY_IMPORT_END64: return "import_end " + counts_of(data.import_end64);
        case RH_NOTIFY_CHECKPOINT_BEGIN64: return fmt::format("checkpoint_begin record={}", data.checkpoint64.record);
        case RH_NOTIFY_CHECKPOINT_END64: return fmt::format("checkpoint_end record={}", data.checkpoint64.record);
        case RH_NOTIFY_ERROR_TABLE64:
            return fmt::format("error_table table={} rows={}", json_string(data.error_table64.table),
                               data.error_table64.rows);
        case RH_NOTIFY_DML_ERROR: {
            const auto& error = data.dml_error;
            return fmt::format(
                "dml_error import={} record={} input={} dml={} statement={} code={} message_id={} message={}",
                error.import, error.record, error.input, error.dml, error.statement, error.code,
                json_string(error.message_id), json_string(error.message));
        }
        case RH_NOTIFY_INTERIM64:
            return fmt::format("interim {} statements={} requests={}", counts_of(data.interim64),
                               data.interim64.statements, data.interim64.requests);
        default: return {};
    }
}

int priority_of(std::uint32_t event) {
    if (event == RH_NOTIFY_CLIENT_ERROR || event == RH_NOTIFY_DATABASE_ERROR) return LOG_ERR;
    return event == RH_NOTIFY_DML_ERROR || event == RH_NOTIFY_DATABASE_RESTART ? LOG_WARNING : LOG_INFO;
}

}  // namespace

NotifyFunction message_writer(const std::string& subscription, SystemLog log) {
    return [name = printable(subscription), log = std::move(log)](rh_notify& event) {
        const std::string message = message_of(event);
        if (!message.empty()) log(priority_of(event.event), name + ": " + message);
        return 0;
    };
}

}  // namespace rh::exits
