#include "exit_host/toolkit/keyed_hash.hpp"

#include <utility>

namespace rh::exits {

// OpenSSL's EVP_MAC allocates for every value and takes over twice as long, and an integer needs 16 digests or more.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

KeyedHash::KeyedHash(std::string_view key) {
    std::array<unsigned char, SHA256_CBLOCK> block = {};
    if (key.size() > block.size()) {
        SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), block.data());
    } else {
        key.copy(reinterpret_cast<char*>(block.data()), key.size());
    }
    const auto start = [&](SHA256_CTX& state, unsigned char pad) {
        auto padded = block;
        for (unsigned char& byte : padded) byte ^= pad;
        SHA256_Init(&state);
        SHA256_Update(&state, padded.data(), padded.size());
    };
    start(inner_, 0x36);
    start(outer_, 0x5C);
}

KeyedHash::Digest KeyedHash::digest(std::string_view bytes) const {
    Digest result = {};
    SHA256_CTX state = inner_;
    SHA256_Update(&state, bytes.data(), bytes.size());
    SHA256_Final(result.data(), &state);
    state = outer_;
    SHA256_Update(&state, result.data(), result.size());
    SHA256_Final(result.data(), &state);
    return result;
}

#pragma GCC diagnostic pop

std::int64_t KeyedHash::permute(std::int64_t number) const {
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
std::uint64_t KeyedHash::shuffle(std::uint64_t number, unsigned half_bits) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits) - 1;
    std::uint64_t left = number >> half_bits;
    std::uint64_t right = number & mask;
    for (char round = 0; round < 8; ++round) {
        char message[7] = {'\xFF', static_cast<char>(half_bits), round};
        for (unsigned i = 0; i < 4; ++i) message[3 + i] = static_cast<char>(right >> (8 * i));
        const Digest bytes = digest({message, sizeof message});
        std::uint64_t noise = 0;
        for (unsigned i = 0; i < 4; ++i) noise = noise << 8 | bytes[i];
        left = std::exchange(right, left ^ (noise & mask));
    }
    return left << half_bits | right;
}

}  // namespace rh::exits
