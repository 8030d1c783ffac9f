// `hash`, and `email`, which is a hash at a domain.
#include <arpa/inet.h>

#include <charconv>
#include <cstdint>
#include <iterator>
#include <utility>

#include "../common/names.hpp"
#include "ff1.hpp"
#include "method.hpp"
#include "text.hpp"

namespace stock {
namespace {

constexpr std::size_t default_hash_length = 20;
/// With fewer hex digits, two values in a large table could get the same hash.
constexpr std::size_t least_unique_hash_length = 16;

std::size_t hash_length(const Site& site, std::size_t suffix_length) {
    const auto length = site.setup.params().get<std::size_t>("hash_length", default_hash_length);
    if (length < 1 || length > 64) site.setup.params()["hash_length"].refuse("must be 1 to 64");
    if (site.is(rowhook::Type::uuid)) return 32;
    if (site.is_integer()) return default_hash_length;
    if (site.room() <= suffix_length) site.refuse_type("it has no room for an address; widen it, or use hash");
    const std::size_t room = site.room() - suffix_length;
    if (length <= room) return length;
    site.setup.log(std::string(site.column.name()) + " holds only the first " + std::to_string(room) +
                       " digits of its hash; to join it with a wider column, set `hash_length: " +
                       std::to_string(room) + "` on both",
                   rowhook::Level::warning);
    return room;
}

class Hash : public Method {
public:
    /// `suffix` is that of an email address, or empty.
    Hash(const Site& site, std::string suffix)
        : Method(site),
          suffix_(std::move(suffix)),
          key_(site.setup.hash_key(site.secret(suffix_.empty() ? "hash" : "email"))),
          digits_(hash_length(site, suffix_.size())),
          ignores_case_(site.is("citext")),
          // Targets hold such keys already, and find their rows by them.
          hashes_empty_(site.is(rowhook::Type::binary) ||
                        (suffix_.empty() && !site.is_in_json && site.column.in_key())) {}

    Datum apply(const rowhook::Call& call, Side /*side*/, Datum value) override {
        if (value.text.empty() && !hashes_empty_) return value;
        if (value.kind == Kind::number && suffix_.empty()) {
            std::int64_t number = 0;
            const char* const end = value.text.data() + value.text.size();
            const auto read = std::from_chars(value.text.data(), end, number);
            if (read.ec == std::errc() && read.ptr == end) return integer(call.hash(key_, number).raw().as.integer);
        }
        const std::string_view text = ignores_case_ ? fold_case(value.text, result_) : value.text;
        return {Kind::string, result_.assign(call.hash_text(key_, text, digits_)).append(suffix_)};
    }

    std::optional<Collision> keep_apart(const UniqueIndex& /*index*/) override {
        if (digits_ >= least_unique_hash_length) return {};
        return Collision{"a hash of under " + std::to_string(least_unique_hash_length) + " digits could",
                         "widen the column, and `hash_length` if it is set"};
    }

private:
    Datum integer(std::int64_t number) {
        char text[24];
        return {Kind::number, result_.assign(text, std::to_chars(text, std::end(text), number).ptr)};
    }

    std::string suffix_;
    rowhook::HashKey key_;
    std::size_t digits_;
    bool ignores_case_;
    bool hashes_empty_;
    std::string result_;
};

/// Another address of the same family, with the same netmask. A permutation, since 32 bits of a hash would collide.
class AddressHash : public Method {
public:
    explicit AddressHash(const Site& site) : Method(site), cipher_(site.key_for("hash")) {}

    Datum apply(const rowhook::Call& /*call*/, Side /*side*/, Datum value) override {
        const std::string_view address = value.text.substr(0, value.text.find('/'));
        const int family = address.find(':') == std::string_view::npos ? AF_INET : AF_INET6;
        std::uint8_t bytes[sizeof(in6_addr)];
        if (::inet_pton(family, result_.assign(address).c_str(), bytes) != 1) refuse_value("is no IP address; mend it");
        cipher_.encrypt(bytes, family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr), 256, "");
        char text[INET6_ADDRSTRLEN];
        result_.assign(::inet_ntop(family, bytes, text, sizeof text)).append(value.text.substr(address.size()));
        return {Kind::string, result_};
    }

    std::optional<Collision> keep_apart(const UniqueIndex& /*index*/) override { return {}; }

private:
    Ff1 cipher_;
    std::string result_;
};

}  // namespace

MethodPointer make_hash(const Site& site, const rowhook::Param& /*options*/) {
    if (site.is("inet") || site.is("inet4") || site.is("inet6")) return std::make_unique<AddressHash>(site);
    if (!site.takes_text() && !site.is_integer() && !site.is(rowhook::Type::binary) && !site.is(rowhook::Type::uuid))
        site.refuse_type("hash is for text, citext, binary, uuid, inet and integers");
    return std::make_unique<Hash>(site, "");
}

MethodPointer make_email(const Site& site, const rowhook::Param& options) {
    if (!site.takes_text()) site.refuse_type("email is for text");
    allow_keys(options, {"domain"});
    const std::string domain = lower(options.get("domain", "example.com"));
    if (domain.empty() || domain.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos)
        options["domain"].refuse("must be like staging.test");
    return std::make_unique<Hash>(site, "@" + domain);
}

}  // namespace stock
