#include "clients/postgres/connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "support/process/children.hpp"

namespace rh::postgres {
namespace {

using Settings = std::map<std::string, std::string>;

/// libpq's own complaints are dropped, because they quote the URL.
std::optional<Settings> parse_url(const std::string& url) {
    PQconninfoOption* const options = PQconninfoParse(url.c_str(), nullptr);
    if (options == nullptr) return std::nullopt;
    Settings settings;
    for (const PQconninfoOption* option = options; option->keyword != nullptr; ++option) {
        if (option->val != nullptr) settings[option->keyword] = option->val;
    }
    PQconninfoFree(options);

    // A bare @ or / in a password pushes a part of it into the host, the port or the database.
    if (settings["host"].find('@', 1) != std::string::npos) return std::nullopt;
    if (settings["port"].find_first_not_of("0123456789,") != std::string::npos) return std::nullopt;
    if (const std::size_t scheme = url.find("://"); scheme != std::string::npos) {
        const std::size_t path = url.find('/', scheme + 3);
        if (path != std::string::npos && url.find('@', path) < url.find('?', path)) return std::nullopt;
    }
    return settings;
}

bool mentions(std::string_view message, std::initializer_list<std::string_view> phrases) {
    return std::any_of(phrases.begin(), phrases.end(),
                       [&](std::string_view phrase) { return message.find(phrase) != std::string_view::npos; });
}

/// It is crowded, or none of several hosts is the primary just now.
bool may_accept_later(std::string_view message) {
    return mentions(message,
                    {"too many", "connection slots", "max_wal_senders", "hot standby mode", "session is read-only"});
}

/// A ping fails for these too, as if the server were down.
bool is_tls_mismatch(std::string_view message) {
    return mentions(message, {"does not support SSL", "certificate", "private key"});
}

}  // namespace

bool Result::failed() const {
    const ExecStatusType status = PQresultStatus(handle());
    return status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE || status == PGRES_PIPELINE_ABORTED;
}

std::string_view Result::text(int row, int column) const {
    return {PQgetvalue(handle(), row, column), static_cast<std::size_t>(PQgetlength(handle(), row, column))};
}

std::string redact_url(const std::string& url) {
    std::optional<Settings> settings = parse_url(url);
    if (!settings) return "a malformed URL";
    Settings& part = *settings;
    return part["user"] + (part["user"].empty() ? "" : "@") + part["host"] + (part["port"].empty() ? "" : ":") +
           part["port"] + "/" + part["dbname"];
}

Connection::Connection(const ConnectOptions& options) : fatal_code_(options.fatal_code) {
    std::optional<Settings> parsed = parse_url(options.url);
    if (options.url.empty() || !parsed) {
        fail_usage(options.place, "the PostgreSQL URL is malformed or has an unknown option",
                   "write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @, %2F for / and %25 for %");
    }
    // The URL overrides what comes before it, and not what comes after.
    const std::pair<const char*, const char*> settings[] = {
        {"connect_timeout", "10"},
        {"keepalives_idle", "30"},
        {"keepalives_interval", "10"},
        {"keepalives_count", "3"},
        // No keepalive is sent while bytes are on their way, so a server that vanishes then needs this.
        {"tcp_user_timeout", "60000"},
        {"fallback_application_name", "rowhook"},
        {"target_session_attrs", (*parsed)["host"].find(',') != std::string::npos ? "primary" : ""},
        {"dbname", options.url.c_str()},
        {"client_encoding", "UTF8"},
        {"replication", options.replication ? "database" : "false"}};
    const char* keys[std::size(settings) + 1] = {};
    const char* values[std::size(settings) + 1] = {};
    for (std::size_t at = 0; at < std::size(settings); ++at) std::tie(keys[at], values[at]) = settings[at];
    const auto connect = [&] {
        connection_.reset(PQconnectdbParams(keys, values, 1));
        process::keep_from_children(PQsocket(handle()));
        return PQstatus(handle()) == CONNECTION_OK;
    };
    if (!connect()) {
        // libpq gives no SQLSTATE here. A server that answers a ping and refuses once more has refused us in person.
        const PGPing ping = PQpingParams(keys, values, 1);
        if (ping != PQPING_OK || !connect()) {
            const std::string message = one_line(PQerrorMessage(handle()));
            const std::string cause = fmt::format("cannot connect to {}: {}", redact_url(options.url), message);
            const bool is_ours =
                ping == PQPING_NO_ATTEMPT || is_tls_mismatch(message) ||
                (ping == PQPING_OK && !may_accept_later(message) && PQpingParams(keys, values, 1) == PQPING_OK);
            if (is_ours) fail_usage(options.place, cause, "correct the user, password, database or options in `url`");
            fail(Fault::Transient, code::connection, cause, "check that the server runs and can be reached");
        }
    }
    // libpq would print notices, which can quote rows.
    PQsetNoticeReceiver(
        handle(),
        [](void* lacked, const PGresult* notice) {
            if (tells_of_missing_publication(notice)) *static_cast<bool*>(lacked) = true;
        },
        has_lacked_publication_.get());
    // The server's own keepalives free the locks and the slot of a runtime whose machine has vanished.
    run("SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET TimeZone = 'UTC'; SET extra_float_digits = 3; "
        "SET bytea_output = hex; SET standard_conforming_strings = on; SET array_nulls = on; SET xmloption = content; "
        "SET client_min_messages = warning; "
        "SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES ('tcp_keepalives_idle', '30'), "
        "('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3')) AS ours (name, wanted) USING (name) "
        "WHERE source = 'default'");
}

Result Connection::run(const std::string& sql) {
    return checked(Result(PQexec(handle(), sql.c_str())));
}

Result Connection::run(const std::string& sql, std::initializer_list<std::string> parameters) {
    std::vector<const char*> values;
    for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
    return checked(Result(PQexecParams(handle(), sql.c_str(), static_cast<int>(values.size()), nullptr, values.data(),
                                       nullptr, nullptr, 0)));
}

Result Connection::checked(Result result, Author author) const {
    if (result.failed()) raise(result, author);
    return result;
}

void Connection::raise(const Result& result, Author author) const {
    Failure failure = classify(handle(), result.handle(), author, fatal_code_);
    // A source that cannot send a row gives no change to blame, so `on_error` must not pass over it.
    if (failure.fault == Fault::Row && std::string_view(fatal_code_) == code::source) {
        failure.fault = Fault::Fatal;
        failure.code = code::source;
    }
    throw Error(std::move(failure));
}

}  // namespace rh::postgres
