#include "clients/mariadb/url.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "clients/mariadb/flavor.hpp"
#include "support/codec.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace rh::mariadb {
namespace {

/// Returns what comes before `mark`, and leaves what comes after it.
std::string_view take_until(std::string_view& text, char mark) {
    const std::string_view head = text.substr(0, text.find(mark));
    text.remove_prefix(std::min(head.size() + 1, text.size()));
    return head;
}

class Parser {
public:
    explicit Parser(const std::string& place) : place_(place) {}

    Address parse(std::string_view url) {
        if (url.starts_with("mysql://")) flavor_ = Flavor::Mysql;
        if (!url.starts_with("mariadb://") && flavor_ != Flavor::Mysql) refuse("has another scheme");
        url.remove_prefix(url.find("//") + 2);
        std::string_view authority = take_until(url, '/');
        const std::string_view database = take_until(url, '?');
        if (database.find('@') != std::string_view::npos) refuse("has a bare @ after a /");
        address_.database = decode(database);
        if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
            std::string_view credentials = authority.substr(0, at);
            address_.user = decode(take_until(credentials, ':'));
            address_.password = decode(credentials);
            authority.remove_prefix(at + 1);
        }
        read_host(authority);
        while (!url.empty()) {
            std::string_view option = take_until(url, '&');
            std::string name = lower(take_until(option, '='));
            std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
            set(name, decode(option));
        }
        if (address_.host.empty() && address_.socket.empty()) refuse("names no host");
        if (address_.database.empty()) refuse("names no database");
        if (address_.tls == Address::Tls::Preferred && !address_.ca.empty()) address_.tls = Address::Tls::Verified;
        return address_;
    }

private:
    [[noreturn]] void refuse(const std::string& complaint) const {
        fail_usage(place_, fmt::format("the {} URL {}", title_of(flavor_), complaint),
                   fmt::format("write {}://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @, %2F for / and %25 for %",
                               lower(title_of(flavor_))));
    }

    [[nodiscard]] std::string decode(std::string_view text) const {
        std::string decoded;
        for (std::size_t at = 0; at < text.size(); ++at) {
            if (text[at] != '%') {
                decoded += text[at];
                continue;
            }
            const std::optional<std::string> byte = from_hex(text.substr(at + 1, 2));
            if (!byte || byte->size() != 1 || byte->front() == '\0') refuse("has a wrong % escape");
            decoded += *byte;
            at += 2;
        }
        return decoded;
    }

    [[nodiscard]] unsigned number(std::string_view text, const std::string& what) const {
        unsigned value = 0;
        const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
        if (read.ptr != text.data() + text.size() || value < 1 || value > 65535) refuse("has a wrong " + what);
        return value;
    }

    void read_host(std::string_view text) {
        if (text.starts_with('[')) {
            address_.host = take_until(text, ']').substr(1);
            if (!take_until(text, ':').empty()) refuse("has a wrong host");
        } else {
            address_.host = decode(take_until(text, ':'));
        }
        if (!text.empty()) address_.port = number(text, "port");
    }

    [[nodiscard]] Address::Tls tls_mode(std::string mode) const {
        std::replace(mode.begin(), mode.end(), '-', '_');
        if (mode == "disabled" || mode == "disable") return Address::Tls::Disabled;
        if (mode == "preferred" || mode == "prefer") return Address::Tls::Preferred;
        if (mode == "required" || mode == "require") return Address::Tls::Required;
        if (mode == "verify_ca" || mode == "verify_identity" || mode == "verify_full") return Address::Tls::Verified;
        refuse("has an ssl-mode other than disabled, preferred, required, verify_ca or verify_identity");
    }

    void set(const std::string& name, const std::string& value) {
        const std::pair<const char*, std::string*> texts[] = {
            {"user", &address_.user}, {"password", &address_.password},   {"socket", &address_.socket},
            {"sslca", &address_.ca},  {"sslcert", &address_.certificate}, {"sslkey", &address_.key}};
        for (const auto& text : texts) {
            if (name != text.first) continue;
            *text.second = value;
            return;
        }
        if (name == "sslmode") {
            address_.tls = tls_mode(lower(value));
        } else if (name == "connecttimeout") {
            address_.connect_timeout = number(value, "connect_timeout");
        } else {
            refuse(
                "has an option other than user, password, socket, connect_timeout, ssl-mode, ssl-ca, ssl-cert and "
                "ssl-key");
        }
    }

    const std::string& place_;
    Flavor flavor_ = Flavor::Mariadb;  ///< As the scheme has it.
    Address address_;
};

}  // namespace

Address parse_url(const std::string& url, const std::string& place) {
    return Parser(place).parse(url);
}

}  // namespace rh::mariadb
