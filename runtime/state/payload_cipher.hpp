#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rh::state {

/// PBKDF2, which is slow on purpose, so that a secret cannot be guessed cheaply from the result.
std::string derive_key(std::string_view secret, std::string_view salt, std::size_t size);
std::string random_bytes(std::size_t size);

/// Encrypts held changes under `error_key`, with AES-256-GCM. With an empty secret it leaves them as they are.
class PayloadCipher {
public:
    explicit PayloadCipher(std::string secret) : secret_(std::move(secret)) {}

    std::string encrypt(std::string_view plain);
    /// Takes both forms. A key that is missing or wrong is a usage error.
    std::string decrypt(std::string_view stored);
    bool can_decrypt(std::string_view stored) { return try_decrypt(stored).has_value(); }

    /// Mixed into the stored hashes of keys, so that they cannot be looked up without the secret.
    std::uint64_t hash_seed();

private:
    std::optional<std::string> try_decrypt(std::string_view stored);
    const unsigned char* key();

    std::string secret_;
    std::string derived_;  ///< Made at first use: it is slow on purpose.
};

}  // namespace rh::state
