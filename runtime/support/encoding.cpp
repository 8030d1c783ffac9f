#include "support/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "support/error.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

using namespace std::string_view_literals;

/// Null for an unknown name. A slash would bring in `//IGNORE` or `//TRANSLIT`, which alter text silently.
std::shared_ptr<void> open_converter(const std::string& name) {
    if (name.empty() || name.find('/') != std::string::npos) return nullptr;
    iconv_t converter = iconv_open("UTF-8", name.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) return nullptr;
    return {converter, iconv_close};
}

bool has_zero_in_first_line(std::string_view head) {
    const std::size_t end = head.find_first_of("\r\n", head.find_first_not_of("\r\n\0"sv));
    return head.find('\0') < end;
}

}  // namespace

ByteOrderMark mark_at_start(std::string_view head) {
    // The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
    constexpr ByteOrderMark marks[] = {{"\xEF\xBB\xBF", "UTF-8"},
                                       {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                       {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                       {"\xFF\xFE", "UTF-16LE"},
                                       {"\xFE\xFF", "UTF-16BE"}};
    for (const ByteOrderMark& mark : marks) {
        if (head.starts_with(mark.bytes)) return mark;
    }
    return {};
}

bool is_known_encoding(const std::string& name) {
    return open_converter(name) != nullptr;
}

void TextDecoder::choose_encoding(std::string_view& head) {
    const ByteOrderMark mark = mark_at_start(head);
    head.remove_prefix(mark.bytes.size());
    if (!mark.bytes.empty()) encoding_ = mark.encoding;
    const bool is_all_zeros = head.find_first_not_of('\0') == std::string_view::npos;
    if (encoding_.empty() && has_zero_in_first_line(head) && !is_all_zeros) fail_usage(path_, unmarked_utf16, advice_);
    if (encoding_.empty() || lower(encoding_) == "utf-8" || lower(encoding_) == "utf8") return;
    converter_ = open_converter(encoding_);
    if (!converter_)
        fail_usage({}, fmt::format("the encoding `{}` is not known", encoding_), "use a name that `iconv -l` lists");
}

bool TextDecoder::decode(std::string_view piece, std::string& out) {
    const bool is_end = piece.empty();
    if (!std::exchange(has_begun_, true)) choose_encoding(piece);
    (converter_ ? pending_ : out).append(piece);
    if (!converter_) return true;
    char* input = pending_.data();
    std::size_t input_left = pending_.size();
    int error = E2BIG;
    while (error == E2BIG) {
        std::size_t room = input_left * 2 + 32;
        out.resize(out.size() + room);
        char* output = out.data() + out.size() - room;
        // With no input, iconv gives up a letter that it held back in case an accent followed.
        const std::size_t result = iconv(converter_.get(), is_end ? nullptr : &input, &input_left, &output, &room);
        error = result == static_cast<std::size_t>(-1) ? errno : 0;
        out.resize(out.size() - room);
    }
    pending_.erase(0, pending_.size() - input_left);
    return is_end ? pending_.empty() : error != EILSEQ;
}

}  // namespace rh
