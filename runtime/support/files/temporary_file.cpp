#include "support/files/temporary_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "support/error.hpp"
#include "support/files/outage.hpp"

namespace rh {
namespace {

[[noreturn]] void fail_on_temporary_file() {
    const int cause = errno;
    throw Error({.code = code::full,
                 .cause = fmt::format("cannot keep a temporary file in {}: {}", temporary_folder(),
                                      std::generic_category().message(cause)),
                 .advice = "set TMPDIR to a folder that has room",
                 .outage = outage_of_errno(cause)});
}

int open_nameless() {
    std::string path = temporary_folder() + "/rowhook-XXXXXX";
    const int number = mkostemp(path.data(), O_CLOEXEC);
    if (number < 0) fail_on_temporary_file();
    unlink(path.c_str());
    return number;
}

void require_cipher(int result) {
    if (result != 1)
        fail(Fault::Fatal, code::target, "OpenSSL could not encrypt a temporary file", "check its installation");
}

}  // namespace

std::string temporary_folder() {
    const char* const named = std::getenv("TMPDIR");
    return named != nullptr && *named != '\0' ? named : "/tmp";
}

TemporaryFile::TemporaryFile() : file_(open_nameless()), cipher_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
    std::array<unsigned char, 32> key{};
    require_cipher(RAND_bytes(key.data(), static_cast<int>(key.size())));
    require_cipher(EVP_EncryptInit_ex(cipher_.get(), EVP_aes_256_ctr(), nullptr, key.data(), nullptr));
}

std::uint64_t TemporaryFile::append(char* bytes, std::size_t size) {
    const std::uint64_t place = std::exchange(size_, size_ + size);
    run_cipher(place, bytes, size);
    for (std::size_t done = 0; done < size;) {
        const ssize_t written = pwrite(file_.get(), bytes + done, size - done, static_cast<off_t>(place + done));
        if (written < 0 && errno != EINTR) fail_on_temporary_file();
        done += written > 0 ? static_cast<std::size_t>(written) : 0;
    }
    return place;
}

void TemporaryFile::read(std::uint64_t place, char* bytes, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t got = pread(file_.get(), bytes + done, size - done, static_cast<off_t>(place + done));
        if (got == 0 || (got < 0 && errno != EINTR)) fail_on_temporary_file();
        done += got > 0 ? static_cast<std::size_t>(got) : 0;
    }
    run_cipher(place, bytes, size);
}

/// AES in counter mode, in which any part can be read alone.
void TemporaryFile::run_cipher(std::uint64_t place, char* bytes, std::size_t size) {
    constexpr std::size_t most_at_once = 1 << 20;
    std::array<unsigned char, 16> block{};
    const std::uint64_t counter = place / block.size();
    for (std::size_t byte = 0; byte < sizeof counter; ++byte)
        block[block.size() - 1 - byte] = static_cast<unsigned char>(counter >> (8 * byte));
    require_cipher(EVP_EncryptInit_ex(cipher_.get(), nullptr, nullptr, nullptr, block.data()));
    int written = 0;
    require_cipher(
        EVP_EncryptUpdate(cipher_.get(), block.data(), &written, block.data(), static_cast<int>(place % block.size())));
    auto* const text = reinterpret_cast<unsigned char*>(bytes);
    for (std::size_t done = 0; done < size; done += most_at_once)
        require_cipher(EVP_EncryptUpdate(cipher_.get(), text + done, &written, text + done,
                                         static_cast<int>(std::min(most_at_once, size - done))));
}

}  // namespace rh
