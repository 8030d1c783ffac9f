#pragma once

#include <openssl/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace stock {

/// FF1 of NIST SP 800-38G over AES-256: a keyed permutation of the strings of one length in one radix.
class Ff1 {
public:
    using Key = std::array<std::uint8_t, 32>;

    explicit Ff1(const Key& key);

    /// In place. Each numeral is below `radix`, and half of them, rounded up, must fit 64 bits.
    void encrypt(std::uint8_t* numerals, std::size_t count, unsigned radix, std::string_view tweak);

private:
    using Block = std::array<std::uint8_t, 16>;

    void encrypt_block(Block& block);
    /// Up to this many decimal digits, each round has so few inputs that its results are kept.
    static constexpr std::size_t most_remembered = 8;

    std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> aes_;
    /// By the count of digits, then by round and input: the result modulo the other half, plus 1; 0 where not yet
    /// known.
    std::array<std::vector<std::uint16_t>, most_remembered + 1> rounds_;
};

}  // namespace stock
