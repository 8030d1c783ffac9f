#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "support/descriptor.hpp"

struct evp_cipher_ctx_st;

namespace rh {

/// `$TMPDIR`, or else `/tmp`.
std::string temporary_folder();

/// A file with no name that only grows, for what is too much for memory. It is encrypted under a key that is only in
/// memory, since rows can be as the source has them.
class TemporaryFile {
public:
    TemporaryFile();

    /// Returns the place of the first byte. It leaves `bytes` encrypted.
    std::uint64_t append(char* bytes, std::size_t size);
    void read(std::uint64_t place, char* bytes, std::size_t size);

private:
    void run_cipher(std::uint64_t place, char* bytes, std::size_t size);

    Descriptor file_;
    std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> cipher_;
    std::uint64_t size_ = 0;
};

}  // namespace rh
