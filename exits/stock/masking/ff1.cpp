#include "ff1.hpp"

#include <endian.h>
#include <openssl/evp.h>

#include <cstring>
#include <optional>
#include <rowhook/exit.hpp>
#include <utility>

namespace stock {
namespace {

__extension__ using Wide = unsigned __int128;

void check_aes(bool succeeded) {
    if (!succeeded) throw rowhook::Error("RHEXIT", "OpenSSL cannot compute AES-256; check its configuration");
}

std::uint8_t byte_of(std::uint64_t number, std::size_t from_last) {
    return static_cast<std::uint8_t>(number >> (8 * from_last));
}

Wide number_of(const std::array<std::uint8_t, 16>& block) {
    std::uint64_t words[2];
    std::memcpy(words, block.data(), sizeof words);
    return Wide{be64toh(words[0])} << 64 | be64toh(words[1]);
}

std::array<std::uint8_t, 16> block_of(Wide number) {
    const std::uint64_t words[] = {htobe64(static_cast<std::uint64_t>(number >> 64)),
                                   htobe64(static_cast<std::uint64_t>(number))};
    std::array<std::uint8_t, 16> block = {};
    std::memcpy(block.data(), words, sizeof words);
    return block;
}

/// One side of the Feistel network.
struct Half {
    std::uint64_t number = 0;
    Wide modulus = 1;

    Half(const std::uint8_t* numerals, std::size_t count, unsigned radix) {
        for (std::size_t i = 0; i < count; ++i) {
            number = number * radix + numerals[i];
            modulus *= radix;
        }
    }

    void add(Wide y) {
        const Wide sum = y + number;
        // Most halves are short, and a division of 128 bits is slow.
        const bool is_short = (sum | modulus) >> 64 == 0;
        number = is_short ? static_cast<std::uint64_t>(sum) % static_cast<std::uint64_t>(modulus)
                          : static_cast<std::uint64_t>(sum % modulus);
    }

    void write(std::uint8_t* numerals, std::size_t count, unsigned radix) {
        for (; count > 0; number /= radix) numerals[--count] = static_cast<std::uint8_t>(number % radix);
    }
};

}  // namespace

Ff1::Ff1(const Key& key) : aes_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
    check_aes(aes_ && EVP_EncryptInit_ex(aes_.get(), EVP_aes_256_ecb(), nullptr, key.data(), nullptr) == 1);
}

void Ff1::encrypt_block(Block& block) {
    int size = 0;
    check_aes(EVP_EncryptUpdate(aes_.get(), block.data(), &size, block.data(), static_cast<int>(block.size())) == 1);
}

/// The letters are those of the standard's algorithm 7.
void Ff1::encrypt(std::uint8_t* numerals, std::size_t count, unsigned radix, std::string_view tweak) {
    const std::size_t u = count / 2, v = count - u, t = tweak.size();
    Half left(numerals, u, radix), right(numerals + u, v, radix);
    std::size_t b = 0;
    for (Wide largest = right.modulus - 1; largest != 0; largest >>= 8) ++b;
    const std::size_t d = 4 * ((b + 3) / 4) + 4;

    // The CBC-MAC of P and Q, up to the round and the number that end Q's last block.
    const auto mac_of_prefix = [&] {
        Block mac = {1, 2, 1, byte_of(radix, 2), byte_of(radix, 1), byte_of(radix, 0), 10, byte_of(u, 0)};
        for (std::size_t i = 0; i < 4; ++i) {
            mac[11 - i] = byte_of(count, i);
            mac[15 - i] = byte_of(t, i);
        }
        for (std::size_t start = 0; start < t + 1 + b; start += mac.size()) {
            encrypt_block(mac);
            for (std::size_t i = 0; i < mac.size() && start + i < t; ++i)
                mac[i] ^= static_cast<std::uint8_t>(tweak[start + i]);
        }
        return number_of(mac);
    };
    std::optional<Wide> prefix;
    const auto y_of = [&](std::size_t round) {
        if (!prefix) prefix = mac_of_prefix();
        Block r = block_of(*prefix ^ (Wide{round} << (8 * b) | right.number));
        encrypt_block(r);
        return number_of(r) >> (8 * (r.size() - d));
    };

    const bool remembers = radix == 10 && tweak.empty() && count <= most_remembered;
    const auto inputs = static_cast<std::size_t>(right.modulus);
    if (remembers) rounds_[count].resize(10 * inputs);
    for (std::size_t round = 0; round < 10; ++round) {
        if (remembers) {
            std::uint16_t& known = rounds_[count][round * inputs + right.number];
            if (known == 0) known = static_cast<std::uint16_t>(y_of(round) % left.modulus + 1);
            left.number += known - 1U;
            left.number -= left.number >= left.modulus ? static_cast<std::uint64_t>(left.modulus) : 0;
        } else {
            left.add(y_of(round));
        }
        std::swap(left, right);
    }
    left.write(numerals, u, radix);
    right.write(numerals + u, v, radix);
}

}  // namespace stock
