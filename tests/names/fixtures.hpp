#pragma once

#include <string>
#include <string_view>

#include "link.hpp"

inline const std::string auth_users = "CREATE SCHEMA auth; CREATE TABLE auth.users(id int PRIMARY KEY, v text);";
inline const std::string public_users = "CREATE TABLE public.users(id int PRIMARY KEY, v text);";

/// The tables of a PostgreSQL database, but for the runtime's own unless they are asked for.
inline std::string tables_of(const servers::Database& database, bool with_own = false) {
    return database.query(
        std::string("SELECT schemaname || '/' || tablename FROM pg_tables WHERE schemaname !~ '^(pg_|information_)'") +
        (with_own ? "" : " AND tablename !~ '^rowhook_'") + " ORDER BY schemaname, tablename");
}

/// The URL of `database` for a new role that has no rights.
inline std::string url_for_new_role(const servers::Database& database, const std::string& role) {
    database.query("CREATE ROLE " + role + " LOGIN PASSWORD '" + servers::Server::password + "'");
    std::string url = database.url;
    return url.replace(url.find(servers::Server::user), std::string_view(servers::Server::user).size(), role);
}
