#include "keyed_hash.hpp"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <rowhook/exit.hpp>
#include <utility>

namespace stock {
namespace {

void check(bool succeeded) {
    if (!succeeded) throw rowhook::Error("RHEXIT", "OpenSSL cannot compute HMAC-SHA256; check its configuration");
}

const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

KeyedHash::KeyedHash(std::string_view key) : context_(nullptr, EVP_MAC_CTX_free) {
    const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> mac(EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free);
    check(mac != nullptr);
    context_.reset(EVP_MAC_CTX_new(mac.get()));
    char algorithm[] = "SHA256";
    const OSSL_PARAM settings[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, algorithm, 0),
                                   OSSL_PARAM_construct_end()};
    check(context_ && EVP_MAC_init(context_.get(), bytes_of(key), key.size(), settings) == 1);
}

std::array<unsigned char, 32> KeyedHash::digest(std::string_view bytes) {
    std::array<unsigned char, 32> result = {};
    std::size_t size = 0;
    check(EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1 &&
          EVP_MAC_update(context_.get(), bytes_of(bytes), bytes.size()) == 1 &&
          EVP_MAC_final(context_.get(), result.data(), &size, result.size()) == 1);
    return result;
}

KeyedHash::Digits KeyedHash::hex(std::string_view bytes) {
    Digits digits = {};
    std::size_t at = 0;
    for (const unsigned char byte : digest(bytes)) {
        digits[at++] = "0123456789abcdef"[byte >> 4];
        digits[at++] = "0123456789abcdef"[byte & 15];
    }
    return digits;
}

std::int64_t KeyedHash::permute(std::int64_t number) {
    if (number < 0) return ~permute(~number);
    const unsigned half_bits = number <= INT16_MAX ? 8 : number <= INT32_MAX ? 16 : 32;
    const std::uint64_t least = half_bits == 8 ? 0 : std::uint64_t{1} << (half_bits - 1);
    const std::uint64_t limit = std::uint64_t{1} << (2 * half_bits - 1);
    // Following a permutation until it is back in a range permutes that range.
    auto result = static_cast<std::uint64_t>(number);
    do result = shuffle(result, half_bits);
    while (result < least || result >= limit);
    return static_cast<std::int64_t>(result);
}

/// A Feistel network. Its messages start with 0xFF, which UTF-8 lacks, so hashed text reveals none of its rounds.
std::uint64_t KeyedHash::shuffle(std::uint64_t number, unsigned half_bits) {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits) - 1;
    std::uint64_t left = number >> half_bits;
    std::uint64_t right = number & mask;
    for (char round = 0; round < 8; ++round) {
        char message[7] = {'\xFF', static_cast<char>(half_bits), round};
        for (unsigned i = 0; i < 4; ++i) message[3 + i] = static_cast<char>(right >> (8 * i));
        const std::array<unsigned char, 32> bytes = digest({message, sizeof message});
        std::uint64_t noise = 0;
        for (unsigned i = 0; i < 4; ++i) noise = noise << 8 | bytes[i];
        left = std::exchange(right, left ^ (noise & mask));
    }
    return left << half_bits | right;
}

}  // namespace stock
