#pragma once

#include <openssl/sha.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace rh::exits {

/// HMAC-SHA256 under one key. Users keep its results in their tables, so they must never change.
class KeyedHash {
public:
    using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

    explicit KeyedHash(std::string_view key);

    [[nodiscard]] Digest digest(std::string_view bytes) const;
    /// Another integer with the same sign, that needs the same one of smallint, integer and bigint. No two integers
    /// give the same one.
    [[nodiscard]] std::int64_t permute(std::int64_t number) const;

private:
    [[nodiscard]] std::uint64_t shuffle(std::uint64_t number, unsigned half_bits) const;

    /// The states after each of the two padded keys, which RFC 2104 suggests keeping.
    SHA256_CTX inner_ = {};
    SHA256_CTX outer_ = {};
};

}  // namespace rh::exits
