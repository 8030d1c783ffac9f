#include "exit_host/loader/elf.hpp"

#include <link.h>

#include <cstring>
#include <string_view>

namespace rh::exits {
namespace {

using Header = ElfW(Ehdr);
using Segment = ElfW(Phdr);
using Section = ElfW(Shdr);
using Symbol = ElfW(Sym);
using Dynamic = ElfW(Dyn);

bool lies_within(std::string_view bytes, std::size_t offset, std::size_t size) {
    return offset <= bytes.size() && size <= bytes.size() - offset;
}

/// All zero where it lies outside the file.
template <class T>
T item_at(std::string_view bytes, std::size_t start, std::size_t index) {
    T item{};
    const std::size_t offset = start + index * sizeof(T);
    if (lies_within(bytes, offset, sizeof(T))) std::memcpy(&item, bytes.data() + offset, sizeof(T));
    return item;
}

std::string string_at(const std::string& bytes, const Section& strings, std::size_t index) {
    const std::size_t offset = strings.sh_offset + index;
    return offset < bytes.size() ? bytes.c_str() + offset : "";
}

void take_symbols(std::string& bytes, const Section& symbols, const Section& strings, ElfFacts& facts) {
    for (std::size_t i = 0; i < symbols.sh_size / sizeof(Symbol); ++i) {
        auto symbol = item_at<Symbol>(bytes, symbols.sh_offset, i);
        if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) continue;
        facts.exported.push_back(string_at(bytes, strings, symbol.st_name));
        if (ELF64_ST_BIND(symbol.st_info) != STB_GNU_UNIQUE) continue;
        symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
        std::memcpy(bytes.data() + symbols.sh_offset + i * sizeof(Symbol), &symbol, sizeof(Symbol));
    }
}

void take_dependencies(const std::string& bytes, const Section& dynamic, const Section& strings, ElfFacts& facts) {
    for (std::size_t i = 0; i < dynamic.sh_size / sizeof(Dynamic); ++i) {
        const auto entry = item_at<Dynamic>(bytes, dynamic.sh_offset, i);
        if (entry.d_tag == DT_NEEDED) facts.needed.push_back(string_at(bytes, strings, entry.d_un.d_val));
        if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) {
            facts.run_path = string_at(bytes, strings, entry.d_un.d_val);
        }
    }
}

/// The dynamic loader dies of SIGBUS on a file that was cut short, as one is while the linker writes it.
bool is_whole(std::string_view bytes, const Header& header) {
    if (!lies_within(bytes, header.e_phoff, header.e_phnum * sizeof(Segment))) return false;
    for (std::size_t i = 0; i < header.e_phnum; ++i) {
        const auto segment = item_at<Segment>(bytes, header.e_phoff, i);
        if (!lies_within(bytes, segment.p_offset, segment.p_filesz)) return false;
    }
    return lies_within(bytes, header.e_shoff, header.e_shnum * sizeof(Section));
}

}  // namespace

std::optional<ElfFacts> prepare_elf(std::string& bytes) {
    const auto header = item_at<Header>(bytes, 0, 0);
    constexpr int own_class = sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32;
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != own_class) return std::nullopt;
    if (!is_whole(bytes, header)) return std::nullopt;

    ElfFacts facts;
    for (std::size_t i = 0; i < header.e_shnum; ++i) {
        const auto section = item_at<Section>(bytes, header.e_shoff, i);
        if (!lies_within(bytes, section.sh_offset, section.sh_size)) continue;
        const auto strings = item_at<Section>(bytes, header.e_shoff, section.sh_link);
        if (section.sh_type == SHT_DYNSYM) take_symbols(bytes, section, strings, facts);
        if (section.sh_type == SHT_DYNAMIC) take_dependencies(bytes, section, strings, facts);
    }
    return facts;
}

}  // namespace rh::exits
