#include "exit_host/classic/c_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace rh::exits {
namespace {

/// The keywords of C and C++, and what the compiler and the usual headers define as macros or types.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int"
    " long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch"
    " template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using"
    " virtual void volatile wchar_t while xor xor_eq"
    " complex imaginary noreturn errno linux unix i386 stdin stdout stderr uint8_t uint32_t int16_t int32_t int64_t"
    " NULL EOF BUFSIZ NAN INFINITY L_tmpnam L_ctermid L_cuserid P_tmpdir SEEK_SET SEEK_CUR SEEK_END SEEK_DATA"
    " SEEK_HOLE BYTE_ORDER BIG_ENDIAN LITTLE_ENDIAN EXIT_SUCCESS EXIT_FAILURE ";

bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_limit_macro(std::string_view name) {
    if (!name.ends_with("_MAX") && !name.ends_with("_MIN") && !name.ends_with("_WIDTH")) return false;
    const auto stems = {"INT",       "UINT",   "SIZE_", "PTRDIFF_", "WCHAR_", "WINT_", "SIG_",  "TMP_",
                        "FILENAME_", "FOPEN_", "RAND_", "CHAR_",    "LONG_",  "PATH_", "NAME_", "LINE_"};
    return std::any_of(stems.begin(), stems.end(), [&](const char* stem) { return name.starts_with(stem); });
}

std::string member_spelling(std::string_view column) {
    std::string name = c_spelling(column);
    const bool is_reserved = reserved_words.find(" " + name + " ") != std::string_view::npos || is_limit_macro(name) ||
                             name.starts_with("RH_") || name.starts_with("ROWHOOK_");
    return is_reserved ? name + "_" : name;
}

}  // namespace

std::string c_spelling(std::string_view name) {
    std::string spelt;
    for (const char c : name) {
        const bool continues_character = (static_cast<unsigned char>(c) & 0xC0) == 0x80;
        if (!continues_character) spelt += is_letter(c) || (c >= '0' && c <= '9') ? c : '_';
    }
    const bool starts_well = is_letter(spelt[0]) || (spelt[0] == '_' && spelt[1] >= 'a');
    return starts_well ? spelt : (spelt[0] == '_' ? "c" : "c_") + spelt;
}

std::string claim_name(const std::string& wanted, std::set<std::string>& taken) {
    std::string name = wanted;
    for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{}_{}", wanted, number);
    return name;
}

std::vector<std::string> member_names(const std::vector<std::string>& columns) {
    std::set<std::string> taken(columns.begin(), columns.end());
    std::vector<std::string> names;
    for (const std::string& column : columns) {
        const std::string spelt = member_spelling(column);
        names.push_back(spelt == column ? column : claim_name(spelt, taken));
    }
    return names;
}

std::string c_string(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        if (c == '\n' || c == '\t') {
            literal += c == '\n' ? "\\n" : "\\t";
        } else if (c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?') {
            literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
        } else {
            literal += c;
        }
    }
    return literal + '"';
}

std::string c_comment(std::string_view text) {
    std::string safe = " ";
    for (const char c : printable(text)) {
        const std::string pair = {safe.back(), c};
        if (pair == "*/" || pair == "/*" || pair == "??") safe += ' ';
        safe += c;
    }
    return safe.substr(1);
}

}  // namespace rh::exits
