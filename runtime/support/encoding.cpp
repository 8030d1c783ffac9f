#include "support/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "support/error.hpp"

namespace rh {
namespace {

using namespace std::string_view_literals;

/// Null for an unknown name. A slash would bring in `//IGNORE` or `//TRANSLIT`, which alter text silently.
iconv_t open_converter(const std::string& name) {
    if (name.empty() || name.find('/') != std::string::npos) return nullptr;
    iconv_t converter = iconv_open("UTF-8", name.c_str());
    return reinterpret_cast<std::intptr_t>(converter) == -1 ? nullptr : converter;
}

}  // namespace

EncodingSign detect_encoding(std::string_view head) {
    // The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
    constexpr std::array<std::array<std::string_view, 2>, 5> marks{{{"\xEF\xBB\xBF", "UTF-8"},
                                                                    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                                    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                                    {"\xFF\xFE", "UTF-16LE"},
                                                                    {"\xFE\xFF", "UTF-16BE"}}};
    for (const auto& [mark, name] : marks) {
        if (head.starts_with(mark)) return {name, mark.size()};
    }
    head = head.substr(0, 1024);
    std::size_t little = 0;
    std::size_t big = 0;
    for (std::size_t i = 0; i + 1 < head.size(); i += 2) {
        little += head[i] != 0 && head[i + 1] == 0 ? 1 : 0;
        big += head[i] == 0 && head[i + 1] != 0 ? 1 : 0;
    }
    const std::size_t enough = 1 + head.size() / 16;
    if (little > enough && little > 4 * big) return {"UTF-16LE"};
    if (big > enough && big > 4 * little) return {"UTF-16BE"};
    return {};
}

bool is_known_encoding(const std::string& name) {
    iconv_t converter = open_converter(name);
    if (converter != nullptr) iconv_close(converter);
    return converter != nullptr;
}

Transcoder::Transcoder(const std::string& encoding) : converter_(open_converter(encoding)) {
    if (converter_ == nullptr) {
        fail_usage({}, fmt::format("the encoding `{}` is not known", encoding), "use a name that `iconv -l` lists");
    }
}

Transcoder::~Transcoder() {
    iconv_close(converter_);
}

bool Transcoder::convert(std::string_view piece, std::string& out) {
    pending_.append(piece);
    char* input = pending_.data();
    std::size_t input_left = pending_.size();
    int error = E2BIG;
    while (error == E2BIG) {
        std::size_t room = input_left * 2 + 16;
        out.resize(out.size() + room);
        char* output = out.data() + out.size() - room;
        error = iconv(converter_, &input, &input_left, &output, &room) == static_cast<std::size_t>(-1) ? errno : 0;
        out.resize(out.size() - room);
    }
    pending_.erase(0, pending_.size() - input_left);
    return error != EILSEQ;
}

bool Transcoder::finish(std::string& out) {
    // Some encodings hold a letter back until they see that no accent follows it.
    std::array<char, 32> held{};
    char* output = held.data();
    std::size_t room = held.size();
    iconv(converter_, nullptr, nullptr, &output, &room);
    out.append(held.data(), output);
    return pending_.empty();
}

}  // namespace rh
