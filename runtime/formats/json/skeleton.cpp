#include "formats/json/skeleton.hpp"

#include <algorithm>
#include <bit>

#include "formats/json/sixteen_bytes.hpp"
#include "support/serial.hpp"
#include "support/utf8.hpp"

namespace rh {
namespace {

constexpr std::string_view blanks = " \t\r\n";

// Texts are padded, so these can reach past their end.
static_assert(JsonParser::padding >= SixteenBytes::size);

bool is_same(const char* a, const char* b, std::uint32_t size) {
    for (; size > SixteenBytes::size; size -= SixteenBytes::size, a += SixteenBytes::size, b += SixteenBytes::size) {
        if (SixteenBytes(a).unlike(SixteenBytes(b)) != 0) return false;
    }
    return (SixteenBytes(a).unlike(SixteenBytes(b)) & ((1U << size) - 1)) == 0;
}

/// The first quote, backslash, control character or byte that is not ASCII; or a place at or past `end`.
const char* first_special(const char* next, const char* end) {
    for (; next < end; next += SixteenBytes::size) {
        if (const std::uint32_t special = SixteenBytes(next).special_in_string())
            return next + std::countr_zero(special);
    }
    return next;
}

/// The end of a number that is a few digits and no more, as most are; else null.
const char* end_of_plain_number(const char* first) {
    const std::uint32_t others = SixteenBytes(first).not_digits();
    const char* const end = first + std::countr_zero(others | 1U << SixteenBytes::size);
    return *first != '0' && end != first && (*end == ',' || *end == '}') ? end : nullptr;
}

std::size_t end_of_string(std::string_view text, std::size_t quote) {
    std::size_t at = quote + 1;
    while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    return at + 1;
}

[[gnu::always_inline]] inline const char* read_word(const char* next, std::string_view word, Json::Kind kind,
                                                    Json& node) {
    node.kind = kind;
    node.text = {next, word.size()};
    return node.text == word ? next + word.size() : nullptr;
}

}  // namespace

Skeleton::Skeleton(std::string_view text, const Json& root) : text_(text), learnt_(&root, &root + root.span) {
    text_.append(JsonParser::padding, '\0');
    keys_.reserve(text.size() + JsonParser::padding);
    for (Json& node : learnt_) {
        keys_ += node.key;
        node.key = std::string_view(keys_).substr(keys_.size() - node.key.size());
        if (node.is_object()) node.shape = next_serial();
    }
    find_extents(text);
    for (Extent& scalar : scalars_) {
        Json& node = learnt_[scalar.node];
        const std::uint32_t quote = node.is_string() ? 1 : 0;
        node.text = {&text_[scalar.begin + quote], &text_[scalar.end - quote]};
        scalar.varies = node.text.find('\\') != std::string_view::npos;
    }
    make_plan(whole_, true);
    make_plan(quick_, false);
}

void Skeleton::find_extents(std::string_view text) {
    std::vector<std::size_t> open;
    std::uint32_t node = 0;
    for (std::uint32_t at = 0, next = 0; at < text.size(); at = next) {
        const char c = text[at];
        next = at + 1;
        if (c == '{' || c == '[') {
            open.push_back(containers_.size());
            containers_.push_back({node++, at});
        } else if (c == '}' || c == ']') {
            containers_[open.back()].end = next;
            open.pop_back();
        } else if (c != ',' && c != ':' && blanks.find(c) == std::string_view::npos) {
            next =
                static_cast<std::uint32_t>(c == '"' ? end_of_string(text, at) : text.find_first_of(",]} \t\r\n", at));
            if (text[text.find_first_not_of(blanks, next)] != ':') scalars_.push_back({node++, at, next});
        }
    }
}

void Skeleton::make_plan(Plan& plan, bool reads_all) {
    plan = {learnt_};
    std::uint32_t start = 0;
    for (const Extent& scalar : scalars_) {
        if (!reads_all && !scalar.varies) continue;
        plan.gaps.push_back({start, scalar.begin - start, &plan.nodes[scalar.node]});
        start = scalar.end;
    }
    plan.gaps.push_back({start, containers_.front().end - start});
    const auto spot = [&](std::uint32_t at) {
        const auto gap = std::partition_point(plan.gaps.begin(), plan.gaps.end(),
                                              [&](const Gap& other) { return other.offset + other.size < at; });
        return Spot{&*gap, at - gap->offset};
    };
    for (const Extent& container : containers_)
        plan.containers.push_back({&plan.nodes[container.node], spot(container.begin), spot(container.end)});
}

const Json* Skeleton::fill(std::string_view text) {
    if (const std::size_t room = text.size() + JsonParser::padding; unescaped_.size() < room) unescaped_.resize(room);
    if (follow(quick_, text)) return quick_.nodes.data();
    if (!follow(whole_, text)) return nullptr;
    learn_what_varies();
    return whole_.nodes.data();
}

void Skeleton::learn_what_varies() {
    for (std::size_t index = 0; index < scalars_.size(); ++index) {
        Extent& scalar = scalars_[index];
        const Gap& gap = whole_.gaps[index];
        const std::string_view found(gap.found_at + gap.size, whole_.gaps[index + 1].found_at);
        scalar.varies = scalar.varies || found != std::string_view(&text_[scalar.begin], &text_[scalar.end]);
    }
    make_plan(quick_, false);
}

bool Skeleton::follow(Plan& plan, std::string_view text) {
    next_unescaped_ = unescaped_.data();
    const char* next = text.data();
    const char* const end = next + text.size();
    const char* const known = text_.data();
    for (Gap& gap : plan.gaps) {
        if (end - next < gap.size || !is_same(next, known + gap.offset, gap.size)) return false;
        gap.found_at = next;
        next += gap.size;
        if (gap.scalar != nullptr && (next = read_scalar(next, end, *gap.scalar)) == nullptr) return false;
    }
    if (next != end) return false;
    for (const Container& container : plan.containers) {
        container.node->text = {container.begin.gap->found_at + container.begin.offset,
                                container.end.gap->found_at + container.end.offset};
    }
    return true;
}

[[gnu::always_inline]] inline const char* Skeleton::read_scalar(const char* next, const char* end, Json& node) {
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
    if (next >= end) return nullptr;
    // The record ends in a brace, which stops the digits.
    const char* number_end = end_of_plain_number(next);
    if (number_end == nullptr) number_end = end_of_number(next);
    node.kind = Json::Kind::Number;
    if (number_end != nullptr) node.text = {next, number_end};
    return number_end;
}

/// For text that is not ASCII, and for the escapes that stand for themselves. The parser deals with the others.
const char* Skeleton::read_rare_string(const char* first, const char* end, Json& node) {
    char* const start = next_unescaped_;
    char* out = start;
    bool is_ascii = true;
    for (const char* next = first; next < end;) {
        const SixteenBytes bytes(next);
        bytes.copy_to(out);
        const int plain = std::countr_zero(bytes.special_in_string() | 1U << SixteenBytes::size);
        out += plain;
        next += plain;
        if (plain == SixteenBytes::size || next >= end) continue;
        char c = *next++;
        if (c == '"') {
            next_unescaped_ = out;
            node.text = {start, out};
            return is_ascii || is_utf8(node.text) ? next : nullptr;
        }
        if (c == '\\') {
            c = *next++;
            if (c != '"' && c != '\\' && c != '/') return nullptr;
            *out++ = c;
            continue;
        }
        if (static_cast<unsigned char>(c) < ' ') return nullptr;
        is_ascii = false;
        for (*out++ = c; next < end && static_cast<unsigned char>(*next) >= 0x80;) *out++ = *next++;
    }
    return nullptr;
}

}  // namespace rh
