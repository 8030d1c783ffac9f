#include <errmsg.h>
#include <fmt/core.h>
#include <mysqld_error.h>

#include "clients/mariadb/connection.hpp"

namespace rh::mariadb {
namespace {

constexpr const char* free_space = "free some disk space on the server and run again";

/// The end of a message from its last `mark` on, where the server names the key or the column after the value.
std::string tail(const std::string& message, const char* mark) {
    const std::size_t at = message.rfind(mark);
    return at == std::string::npos ? "" : message.substr(at, message.find(" at row ", at) - at);
}

/// From 3000 on, MySQL has numbers of its own. This gives MariaDB's number for an error that is dealt with alike.
unsigned in_mariadb_terms(unsigned number) {
    switch (number) {
        case 3024:  // QUERY_TIMEOUT
        case 3101:  // TRANSACTION_ROLLBACK_DURING_COMMIT, a conflict in group replication
        case 3572:  // LOCK_NOWAIT
            return ER_LOCK_WAIT_TIMEOUT;
        case 3032:  // SERVER_OFFLINE_MODE
        case 3169:  // SESSION_WAS_KILLED
        case 4031:  // CLIENT_INTERACTION_TIMEOUT
            return ER_SERVER_SHUTDOWN;
        case 3643:  // WRONG_SRID_FOR_COLUMN
        case 3752:  // WARN_DATA_OUT_OF_RANGE_FUNCTIONAL_INDEX
        case 3854:  // CANNOT_CONVERT_STRING
        case 3988:  // IMPOSSIBLE_STRING_CONVERSION
        case ER_WRONG_VALUE: return ER_BAD_DATA;
        case 3029:  // AGGREGATE_ORDER_NON_AGG_QUERY
        case 3065:  // FIELD_IN_ORDER_NOT_SELECT
        case 3105:  // NON_DEFAULT_VALUE_FOR_GENERATED_COLUMN
        case 3593:  // WINDOW_INVALID_WINDOW_FUNC_USE
        case 3995:  // CHARACTER_SET_MISMATCH
            return ER_INVALID_GROUP_FUNC_USE;
        case 3819:  // CHECK_CONSTRAINT_VIOLATED
            return ER_CONSTRAINT_FAILED;
        default: return number < 3000 ? number : ER_UNKNOWN_ERROR;
    }
}

}  // namespace

Failure classify(Flavor flavor, unsigned number, std::string_view state, const std::string& message, Author author) {
    const auto as = [&](Fault fault, const char* id, const char* advice) {
        return Failure{
            fault, id, fmt::format("{}: {}", title_of(flavor), message), advice, "", "", static_cast<int>(number)};
    };
    const auto as_outage = [&](Outage outage, const char* id, const char* advice) {
        Failure failure = as(Fault::Fatal, id, advice);
        failure.outage = outage;
        return failure;
    };
    const auto hiding_values = [&](const char* id, const std::string& cause, const char* advice) {
        Failure failure = as(Fault::Row, id, advice);
        failure.cause = fmt::format("{}: {} (error {})", title_of(flavor), cause, number);
        failure.values = message;
        return failure;
    };
    const auto bad_value = [&] {
        return hiding_values(code::data,
                             "a value is not valid, or would be cut or rounded," + tail(message, " for column "),
                             "mend the value or the column's type; --log-values shows the server's message");
    };
    const auto refused = [&] {
        return hiding_values(code::refused, "a trigger, a cascade or the partitioning refused the row",
                             "mend the row; --log-values shows the server's message");
    };
    // SIGNAL can set any number.
    if (state.starts_with("45")) return refused();
    const unsigned known = flavor == Flavor::Mysql ? in_mariadb_terms(number) : number;
    switch (known) {
        case ER_DUP_ENTRY:
        case ER_DUP_ENTRY_WITH_KEY_NAME:
            return hiding_values(code::duplicate, "another row has the same values" + tail(message, " for key "),
                                 "mend the row, or the one that it meets");
        case ER_SIGNAL_EXCEPTION:
        case ER_FOREIGN_DUPLICATE_KEY_WITH_CHILD_INFO:
        case ER_SIGNAL_NOT_FOUND:
        case ER_SP_CASE_NOT_FOUND:
        case ER_NO_PARTITION_FOR_GIVEN_VALUE: return refused();
        case ER_SUBQUERY_NO_1_ROW:
        case ER_TOO_MANY_ROWS:
            if (author == Author::Runtime) return refused();
            break;
        // These two have the state of a wrong statement.
        case ER_USER_LIMIT_REACHED:
            return as(Fault::Transient, code::connection, "raise the account's resource limits");
        case ER_MAX_PREPARED_STMT_COUNT_REACHED:
            return as(Fault::Fatal, code::target, "raise the server's max_prepared_stmt_count");
        case ER_NO_DEFAULT_FOR_FIELD:
        case ER_VIEW_CHECK_FAILED: return as(Fault::Row, code::refused, "give the column a value or a default");
        case WARN_DATA_TRUNCATED:
        case ER_WARN_DATA_OUT_OF_RANGE:
        case ER_DATA_TOO_LONG:
        case ER_TRUNCATED_WRONG_VALUE:
        case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
        case ER_INVALID_CHARACTER_STRING:
        case ER_CANNOT_CONVERT_CHARACTER:
        case ER_CANT_AGGREGATE_2COLLATIONS:
        case ER_DATA_OVERFLOW:
        case ER_DATA_TRUNCATED:
        case ER_BAD_DATA: return bad_value();
        case ER_TOO_BIG_ROWSIZE: return as(Fault::Row, code::data, "give the table ROW_FORMAT=DYNAMIC or TEXT columns");
        case ER_LOCK_WAIT_TIMEOUT:
        case ER_LOCK_DEADLOCK:
        case ER_CHECKREAD:
        case ER_QUERY_INTERRUPTED:
        case ER_STATEMENT_TIMEOUT:
            return as(Fault::Transient, code::locked, "let the other session finish, or raise `lock_timeout`");
        case ER_TABLE_DEF_CHANGED:
        case ER_NEED_REPREPARE: return as(Fault::Transient, code::restart, "run again");
        case ER_NET_PACKET_TOO_LARGE:
        case CR_NET_PACKET_TOO_LARGE: return as(Fault::Fatal, code::limit, "raise the server's max_allowed_packet");
        case CR_CONNECTION_ERROR:
        case CR_CONN_HOST_ERROR:
        case CR_UNKNOWN_HOST:
        case CR_SERVER_GONE_ERROR:
        case CR_SERVER_LOST:
        case CR_SERVER_LOST_EXTENDED:
        case CR_SSL_CONNECTION_ERROR:
        case CR_STMT_CLOSED:
        case ER_CON_COUNT_ERROR:
        case ER_TOO_MANY_USER_CONNECTIONS:
        case ER_SERVER_SHUTDOWN:
        case ER_CONNECTION_KILLED: return as(Fault::Transient, code::connection, "check that the server runs");
        case ER_DISK_FULL:
        case ER_RECORD_FILE_FULL: return as_outage(Outage::Disk, code::full, free_space);
        // These quote the system's error, and the engine's.
        case ER_CANT_CREATE_FILE:
        case ER_CANT_CREATE_TABLE:
        case ER_ERROR_ON_WRITE:
        case ER_GET_ERRNO:
        case ER_ERROR_DURING_COMMIT:
            if (message.find("No space left") == std::string::npos &&
                message.find("quota exceeded") == std::string::npos)
                break;
            return as_outage(Outage::Disk, code::full, free_space);
        case ER_OPTION_PREVENTS_STATEMENT:
        case ER_READ_ONLY_MODE:
        case ER_OPEN_AS_READONLY:
        case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
            return as_outage(Outage::ReadOnly, code::target, "connect to a server and as a user that can write");
        case ER_DBACCESS_DENIED_ERROR:
        case ER_TABLEACCESS_DENIED_ERROR:
        case ER_COLUMNACCESS_DENIED_ERROR:
        case ER_PROCACCESS_DENIED_ERROR:
        case ER_SPECIFIC_ACCESS_DENIED_ERROR: return as(Fault::Fatal, code::target, "grant the user what it lacks");
        default: break;
    }
    if (state.starts_with("08")) return as(Fault::Transient, code::connection, "check that the server runs");
    if (state.starts_with("22")) return bad_value();
    if (known == ER_CONSTRAINT_FAILED || (state.starts_with("23") && known != ER_NON_UNIQ_ERROR)) {
        return as(Fault::Row, code::refused, "mend the row, or the target's constraint");
    }
    // The general state HY000 also covers a damaged table and a failing disk, so only known errors are the exit's.
    const bool is_wrong_sql = state.starts_with("42") || state.starts_with("21") || state.starts_with("0A") ||
                              known == ER_NON_UNIQ_ERROR || known == ER_INVALID_GROUP_FUNC_USE ||
                              known == ER_UPDATE_TABLE_USED || known == ER_UNSUPPORTED_PS ||
                              known == ER_NO_TABLES_USED || known == ER_UNKNOWN_SYSTEM_VARIABLE;
    if (!is_wrong_sql) return as(Fault::Fatal, code::target, "see the server's log");
    if (author == Author::User) return as(Fault::Row, code::sql, "correct the statement");
    return as(Fault::Fatal, code::target, "compare the target's tables with the configuration: `rowhook check`");
}

}  // namespace rh::mariadb
