#pragma once

#include <string>

namespace rh::mariadb {

struct Address {
    enum class Tls { Disabled, Preferred, Required, Verified };

    std::string user;
    std::string password;
    std::string host;
    unsigned port = 3306;
    std::string database;
    std::string socket;
    unsigned connect_timeout = 10;  ///< Seconds.
    Tls tls = Tls::Preferred;
    std::string ca;
    std::string certificate;
    std::string key;
};

/// Throws a usage fault that quotes nothing of the URL, since any part of a malformed one can be the password.
Address parse_url(const std::string& url, const std::string& place);

}  // namespace rh::mariadb
