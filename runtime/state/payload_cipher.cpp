#include "state/payload_cipher.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>

#include "support/error.hpp"

namespace rh::state {
namespace {

/// A sealed change is this mark, a nonce, the cipher text and a tag. A plain one starts with a brace.
constexpr std::string_view mark = "sealed1:";
constexpr std::string_view error_table_salt = "rowhook error table 1";
constexpr int rounds = 100'000;
constexpr std::size_t key_size = 32;
constexpr std::size_t nonce_size = 12;
constexpr std::size_t tag_size = 16;

const unsigned char* bytes(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* writable(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

void require(int result) {
    if (result != 1)
        fail(Fault::Fatal, code::target, "OpenSSL could not derive a key or use it", "check its installation");
}

/// False where the tag does not fit.
bool run_cipher(bool encrypts, const unsigned char* key, std::string_view nonce, std::string& text, std::string& tag) {
    const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher(EVP_CIPHER_CTX_new(),
                                                                                 EVP_CIPHER_CTX_free);
    int written = 0;
    require(EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, key, bytes(nonce), encrypts ? 1 : 0));
    require(EVP_CipherUpdate(cipher.get(), writable(text), &written, bytes(text), static_cast<int>(text.size())));
    if (!encrypts) require(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, tag_size, tag.data()));
    if (EVP_CipherFinal_ex(cipher.get(), writable(text) + written, &written) != 1) return false;
    if (encrypts) require(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, tag_size, tag.data()));
    return true;
}

}  // namespace

std::string derive_key(std::string_view secret, std::string_view salt, std::size_t size) {
    std::string key(size, '\0');
    require(PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()), bytes(salt),
                              static_cast<int>(salt.size()), rounds, EVP_sha256(), static_cast<int>(size),
                              writable(key)));
    return key;
}

std::string random_bytes(std::size_t size) {
    std::string random(size, '\0');
    require(RAND_bytes(writable(random), static_cast<int>(size)));
    return random;
}

std::string PayloadCipher::encrypt(std::string_view plain) {
    std::string text(plain);
    if (secret_.empty()) return text;
    const std::string nonce = random_bytes(nonce_size);
    std::string tag(tag_size, '\0');
    require(run_cipher(true, key(), nonce, text, tag) ? 1 : 0);
    return std::string(mark) + nonce + text + tag;
}

std::optional<std::string> PayloadCipher::try_decrypt(std::string_view stored) {
    if (!stored.starts_with(mark)) return std::string(stored);
    stored.remove_prefix(mark.size());
    if (!secret_.empty() && stored.size() >= nonce_size + tag_size) {
        std::string text(stored.substr(nonce_size, stored.size() - nonce_size - tag_size));
        std::string tag(stored.substr(stored.size() - tag_size));
        if (run_cipher(false, key(), stored.substr(0, nonce_size), text, tag)) return text;
    }
    return std::nullopt;
}

std::string PayloadCipher::decrypt(std::string_view stored) {
    if (std::optional<std::string> plain = try_decrypt(stored)) return std::move(*plain);
    fail_usage({}, "a held change is encrypted, and `error_key` does not open it",
               "set `error_key` to the key that it was held under");
}

std::uint64_t PayloadCipher::hash_seed() {
    if (secret_.empty()) return 0;
    std::uint64_t seed = 0;
    for (std::size_t index = 0; index < sizeof seed; ++index) seed = seed << 8 | key()[key_size + index];
    return seed;
}

const unsigned char* PayloadCipher::key() {
    if (derived_.empty()) derived_ = derive_key(secret_, error_table_salt, key_size + sizeof(std::uint64_t));
    return bytes(derived_);
}

}  // namespace rh::state
