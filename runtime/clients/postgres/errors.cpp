#include "clients/postgres/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "support/text.hpp"

namespace rh::postgres {
namespace {

struct Rule {
    std::string_view states;  ///< Each is a SQLSTATE or its class, followed by a blank.
    Fault fault;
    const char* code;  ///< Null for the caller's code of fatal faults.
    const char* advice;
    const char* cause = nullptr;  ///< Stands in for a message that can quote values.
};

constexpr const char* mend_value = "mend the value or the column's type; --log-values shows the server's message";
constexpr const char* mend_row = "mend the row, or the target's constraint or trigger";

constexpr Rule rules[] = {
    {"08 57P01 57P02 57P03 57P05 25P03 25P04 53300 ", Fault::Transient, code::connection, "check that the server runs"},
    {"40 55P03 55006 57014 ", Fault::Transient, code::locked, "let the other session finish, or raise `lock_timeout`"},
    {"53100 ", Fault::Fatal, code::full, "free some disk space on the server and run again"},
    {"25006 ", Fault::Fatal, nullptr, "connect to a server and as a user that can write"},
    {"42501 ", Fault::Fatal, nullptr, "grant the user what it lacks"},
    {"25P02 ", Fault::Fatal, nullptr, "let an exit fail when one of its statements fails"},
    {"53 57 58 XX F0 ", Fault::Fatal, nullptr, "see the server's log"},
    {"23505 ", Fault::Row, code::duplicate, "mend the row, or the one that it meets"},
    {"23 44 27 ", Fault::Row, code::refused, mend_row},
    {"22001 ", Fault::Row, code::data, mend_value, "a value is too long for its column"},
    {"22003 22008 ", Fault::Row, code::data, mend_value, "a value is out of range"},
    {"22012 ", Fault::Row, code::data, mend_value, "division by zero"},
    {"22P05 22021 ", Fault::Row, code::data, mend_value, "a value holds a character that the database cannot store"},
    {"22 ", Fault::Row, code::data, mend_value, "a value is not valid for its type"},
    {"54000 ", Fault::Row, code::data, "shorten the value, or drop the index on it"},
};

/// What a function raises over one row: no case or too many rows in PL/pgSQL, and an exception in another language.
constexpr std::string_view states_of_functions = "P0 09 20 21 2F 38 39 ";

std::string field_of(const PGresult* result, int name) {
    const char* text = PQresultErrorField(result, name);
    return text == nullptr ? "" : text;
}

/// The last line of the context of a refused parameter has its number, as in `parameter $2 = '...'`, in any language.
std::size_t parameter_in(std::string_view context) {
    const std::string_view line = context.substr(context.rfind('\n') + 1);
    const std::size_t mark = line.find('$');
    std::size_t number = 0;
    if (mark != std::string_view::npos) std::from_chars(line.begin() + mark + 1, line.end(), number);
    return number;
}

bool covers(std::string_view states, std::string_view state) {
    for (std::string_view rest = states; !rest.empty(); rest.remove_prefix(rest.find(' ') + 1)) {
        if (state.starts_with(rest.substr(0, rest.find(' ')))) return true;
    }
    return false;
}

/// What only a primary can do fails on a standby with one of two general states.
Outage outage_of(const PGconn* connection, std::string_view state, std::string_view message) {
    if (state == "53100") return Outage::Disk;
    const char* const standby = PQparameterStatus(connection, "in_hot_standby");
    const bool is_standby =
        standby != nullptr ? std::string_view(standby) == "on" : message.find("recovery") != std::string_view::npos;
    return state == "25006" || (is_standby && covers("55000 0A000 ", state)) ? Outage::ReadOnly : Outage::None;
}

}  // namespace

int state_number(std::string_view sqlstate) {
    int number = 0;
    std::from_chars(sqlstate.data(), sqlstate.data() + sqlstate.size(), number, 36);
    return number;
}

bool tells_of_missing_publication(const PGresult* report) {
    const std::string function = field_of(report, PG_DIAG_SOURCE_FUNCTION);
    return function == "LoadPublications" || function == "get_publication_oid";
}

std::string one_line(std::string_view message) {
    std::string line;
    for (const char c : trim(message)) {
        if (c != '\t') line += c == '\n' ? ' ' : c;
    }
    return line;
}

Failure classify(const PGconn* connection, const PGresult* result, Author author, const char* fatal_code) {
    const auto field = [&](int name) { return field_of(result, name); };
    const std::string state = field(PG_DIAG_SQLSTATE);
    const std::string message = one_line(state.empty() ? PQerrorMessage(connection) : field(PG_DIAG_MESSAGE_PRIMARY));
    const auto as = [&](Fault fault, const char* id, const char* advice, const char* cause = nullptr) {
        Failure failure{fault, id == nullptr ? fatal_code : id, "PostgreSQL: " + message, advice};
        failure.values = one_line(field(PG_DIAG_MESSAGE_DETAIL));
        failure.driver_code = state_number(state);
        if (fault == Fault::Fatal) failure.outage = outage_of(connection, state, message);
        if (cause != nullptr) {
            failure.cause = fmt::format("PostgreSQL: {} (SQLSTATE {})", cause, state);
            failure.values = trim(message + " " + failure.values);
        }
        return failure;
    };

    if (PQstatus(connection) != CONNECTION_OK)
        return as(Fault::Transient, code::connection, "check that the server runs");
    if (state.empty()) return as(Fault::Fatal, nullptr, "see the server's log");
    const std::string function = field(PG_DIAG_SOURCE_FUNCTION);
    if (function == "RevalidateCachedQuery") return as(Fault::Transient, code::restart, "run again");

    // The readers of some types, such as tsquery, have the state of a wrong statement.
    const std::size_t parameter = parameter_in(field(PG_DIAG_CONTEXT));
    if (parameter != 0 && author == Author::Runtime && covers("22 42601 ", state)) {
        Failure failure = as(Fault::Row, code::data, mend_value, "a value is not valid for its type");
        failure.parameter = parameter;
        return failure;
    }

    const Rule* rule =
        std::find_if(std::begin(rules), std::end(rules), [&](const Rule& r) { return covers(r.states, state); });
    const bool known = rule != std::end(rules);
    // Only an error from inside a function has a context.
    const bool is_raised =
        function == "exec_stmt_raise" || (covers(states_of_functions, state) && !field(PG_DIAG_CONTEXT).empty());
    if (is_raised && (!known || rule->fault == Fault::Row)) {
        return as(Fault::Row, code::refused, "mend the row; --log-values shows the function's message",
                  "a trigger or a function raised an error");
    }
    if (function == "ExecWithCheckOptions") return as(Fault::Row, code::refused, "mend the row, or the table's policy");
    if (known) {
        Failure failure = as(rule->fault, rule->code, rule->advice, rule->cause);
        if (state == "23505") {
            failure.cause = "PostgreSQL: another row has the same values under " + field(PG_DIAG_CONSTRAINT_NAME);
        }
        return failure;
    }
    if (author == Author::User) return as(Fault::Row, code::sql, "correct the statement");
    return as(Fault::Fatal, nullptr, "compare the database with the configuration: `rowhook check`");
}

}  // namespace rh::postgres
