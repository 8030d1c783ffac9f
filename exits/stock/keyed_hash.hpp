#pragma once

#include <openssl/types.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

namespace stock {

/// HMAC-SHA256 under one key. Users keep its results in their tables, so they must never change.
class KeyedHash {
public:
    using Digits = std::array<char, 64>;

    explicit KeyedHash(std::string_view key);

    Digits hex(std::string_view bytes);
    /// Another integer with the same sign, that needs the same one of smallint, integer and bigint. No two integers
    /// give the same one.
    std::int64_t permute(std::int64_t number);

private:
    std::array<unsigned char, 32> digest(std::string_view bytes);
    std::uint64_t shuffle(std::uint64_t number, unsigned half_bits);

    std::unique_ptr<EVP_MAC_CTX, void (*)(EVP_MAC_CTX*)> context_;
};

}  // namespace stock
