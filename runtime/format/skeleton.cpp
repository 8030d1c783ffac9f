#include "format/skeleton.hpp"

#include <bit>
#include <cstring>

#include "support/text.hpp"

namespace rh {
namespace {

using Word = std::uint64_t;
constexpr Word ones = ~Word{0} / 255;
constexpr std::string_view blanks = " \t\r\n";

/// Eight bytes, the first in the lowest bits. Texts are padded, so it can reach past their end.
Word word_at(const char* place) {
    Word word = 0;
    std::memcpy(&word, place, sizeof word);
    return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

bool is_same(const char* a, const char* b, std::uint32_t size) {
    for (; size > sizeof(Word); size -= sizeof(Word), a += sizeof(Word), b += sizeof(Word)) {
        if (word_at(a) != word_at(b)) return false;
    }
    return (word_at(a) ^ word_at(b)) << (64 - 8 * size) == 0;
}

/// The first quote, backslash, control character or byte that is not ASCII; or a place at or past `end`.
const char* first_special(const char* next, const char* end) {
    for (; next < end; next += sizeof(Word)) {
        const Word word = word_at(next);
        const Word special =
            (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ones * 0x80;
        if (special != 0) return next + std::countr_zero(special) / 8;
    }
    return next;
}

std::size_t end_of_string(std::string_view text, std::size_t quote) {
    std::size_t at = quote + 1;
    while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    return at + 1;
}

const char* read_word(const char* next, std::string_view word, Json::Kind kind, Json& node) {
    node.kind = kind;
    node.text = {next, word.size()};
    return is_word(node.text, word) ? next + word.size() : nullptr;
}

}  // namespace

Skeleton::Skeleton(std::string_view text, const Json& root) : text_(text), nodes_(&root, &root + root.span) {
    text_.append(JsonParser::padding, '\0');
    keys_.reserve(text.size() + JsonParser::padding);
    for (Json& node : nodes_) {
        keys_ += node.key;
        node.key = std::string_view(keys_).substr(keys_.size() - node.key.size());
    }

    std::vector<std::size_t> open;
    std::uint32_t node = 0;
    std::uint32_t gap_start = 0;
    const auto spot = [&](std::size_t at) {
        return Spot{static_cast<std::uint32_t>(gaps_.size()), static_cast<std::uint32_t>(at) - gap_start};
    };
    for (std::size_t at = 0; at < text.size();) {
        const char c = text[at];
        std::size_t next = at + 1;
        if (c == '{' || c == '[') {
            open.push_back(containers_.size());
            containers_.push_back({node++, spot(at)});
        } else if (c == '}' || c == ']') {
            containers_[open.back()].end = spot(next);
            open.pop_back();
        } else if (c != ',' && c != ':' && blanks.find(c) == std::string_view::npos) {
            next = c == '"' ? end_of_string(text, at) : text.find_first_of(",]} \t\r\n", at);
            if (text[text.find_first_not_of(blanks, next)] != ':') {
                gaps_.push_back({gap_start, spot(at).offset, node++});
                gap_start = static_cast<std::uint32_t>(next);
            }
        }
        at = next;
    }
    gaps_.push_back({gap_start, spot(text.size()).offset});
}

const Json* Skeleton::fill(std::string_view text) {
    if (unescaped_.size() < text.size()) unescaped_.resize(text.size());
    next_unescaped_ = unescaped_.data();
    const char* next = text.data();
    const char* const end = next + text.size();
    for (Gap& gap : gaps_) {
        if (end - next < gap.size || !is_same(next, text_.data() + gap.offset, gap.size)) return nullptr;
        gap.found_at = next;
        next += gap.size;
        if (gap.scalar != 0 && (next = read_scalar(next, end, nodes_[gap.scalar])) == nullptr) return nullptr;
    }
    if (next != end) return nullptr;
    for (const Container& container : containers_) {
        nodes_[container.node].text = {gaps_[container.begin.gap].found_at + container.begin.offset,
                                       gaps_[container.end.gap].found_at + container.end.offset};
    }
    return nodes_.data();
}

inline const char* Skeleton::read_scalar(const char* next, const char* end, Json& node) {
    if (*next == '"') {
        const char* const special = first_special(++next, end);
        node.kind = Json::Kind::String;
        if (special >= end || *special != '"') return read_rare_string(next, end, node);
        node.text = {next, special};
        return special + 1;
    }
    if (*next == 'n') return read_word(next, "null", Json::Kind::Null, node);
    if (*next == 't') return read_word(next, "true", Json::Kind::Boolean, node);
    if (*next == 'f') return read_word(next, "false", Json::Kind::Boolean, node);
    // The record ends in a brace, which stops the digits.
    const char* const number_end = next < end ? end_of_number(next) : nullptr;
    node.kind = Json::Kind::Number;
    if (number_end != nullptr) node.text = {next, number_end};
    return number_end;
}

/// For text that is not ASCII, and for the escapes that stand for themselves. The parser deals with the others.
const char* Skeleton::read_rare_string(const char* first, const char* end, Json& node) {
    char* const start = next_unescaped_;
    char* out = start;
    unsigned char all_bits = 0;
    for (const char* next = first; next < end; ++next) {
        char c = *next;
        if (c == '"') {
            next_unescaped_ = out;
            node.text = {start, out};
            return all_bits < 0x80 || is_utf8(node.text) ? next + 1 : nullptr;
        }
        if (c == '\\') {
            c = *++next;
            if (c != '"' && c != '\\' && c != '/') return nullptr;
        } else if (static_cast<unsigned char>(c) < ' ') {
            return nullptr;
        }
        all_bits |= static_cast<unsigned char>(c);
        *out++ = c;
    }
    return nullptr;
}

}  // namespace rh
