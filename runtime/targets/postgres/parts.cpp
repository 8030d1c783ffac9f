#include "targets/postgres/parts.hpp"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "clients/postgres/types.hpp"
#include "model/types/conform.hpp"
#include "support/text.hpp"
#include "targets/sql/fit.hpp"

namespace rh::postgres {
namespace {

// What a type is made of. Version 13 has no column for the multirange.
constexpr const char* parts_sql = R"(
    SELECT kind, part, modifier, format_type(part, modifier) FROM pg_type t, LATERAL (
        SELECT 'domain' AS kind, typbasetype AS part, typtypmod AS modifier, 0 AS place WHERE typtype = 'd'
        UNION ALL SELECT 'array', typelem, -1, 0 WHERE typtype = 'b' AND typinput = 'array_in'::regproc
        UNION ALL SELECT 'range', rngsubtype, -1, 0 FROM pg_range r
                  WHERE typtype IN ('r', 'm') AND t.oid IN (rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid)
        UNION ALL SELECT 'record', atttypid, atttypmod, attnum FROM pg_attribute
                  WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped) p
    WHERE t.oid = to_regtype($1) ORDER BY place)";

struct TypeTree {
    enum class Kind { Unchecked, Scalar, Array, Range, Record };

    Kind kind = Kind::Unchecked;
    Column column;     ///< Of a scalar, with the name of the table's column.
    sql::Adapter fit;  ///< Of a scalar.
    std::vector<TypeTree> parts;
};

/// The server refuses what does not fit any other type.
bool can_be_changed(const Type& type) {
    return type.is_time() || type.kind == TypeKind::Real || type.length != Type::unset ||
           type.precision != Type::unset || type.kind == TypeKind::Other;
}

TypeTree read_tree(Session& session, const std::string& column, const std::string& name, const Type& type) {
    using enum TypeTree::Kind;
    TypeTree tree;
    const bool is_scalar = type.kind != TypeKind::Other || type.family() != Family::Other;
    if (is_scalar && (type.family() != Family::Array || type.element.front().family() != Family::Other)) {
        if (!can_be_changed(type)) return tree;
        tree.kind = Scalar;
        tree.column = {column, type.precision == Type::unset ? as_a_server_keeps(type) : type};
        tree.fit = sql::fit_adapter(tree.column, tree.column);
        return tree;
    }
    const Result found = session.look_up(parts_sql, {name});
    for (int row = 0; row < found.rows(); ++row) {
        const auto cell = [&](int at) { return std::string(found.text(row, at)); };
        const Type part = type_of(static_cast<Oid>(std::stoul(cell(1))), std::stoi(cell(2)), cell(3));
        tree.parts.push_back(read_tree(session, column, cell(3), part));
    }
    if (std::ranges::all_of(tree.parts, [](const TypeTree& part) { return part.kind == Unchecked; })) return {};
    if (found.text(0, 0) == "domain") return std::move(tree.parts.front());
    tree.kind = found.text(0, 0) == "record" ? Record : found.text(0, 0) == "array" ? Array : Range;
    return tree;
}

/// The pieces of `text` between `marks` that are outside quotes, without their quotes and escapes.
std::vector<std::string> split_literal(std::string_view text, std::string_view marks) {
    std::vector<std::string> pieces(1);
    bool is_quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool has_next = at + 1 < text.size();
        if (has_next && (text[at] == '\\' || (is_quoted && text[at] == '"' && text[at + 1] == '"'))) {
            pieces.back() += text[++at];
        } else if (text[at] == '"') {
            is_quoted = !is_quoted;
        } else if (!is_quoted && marks.find(text[at]) != std::string_view::npos) {
            pieces.emplace_back();
        } else {
            pieces.back() += text[at];
        }
    }
    return pieces;
}

/// Text that is malformed is left to the server, which refuses it.
void check_parts(const TypeTree& tree, std::string_view text, Arena& arena) {
    const std::string_view bare = trim(text);
    if (tree.kind == TypeTree::Kind::Unchecked || bare.empty()) return;
    if (tree.kind == TypeTree::Kind::Scalar) {
        const Value value = conform_utf8(tree.column.type.is_text() ? text : bare, tree.column, arena);
        if (tree.fit) tree.fit(value, arena);
    } else if (tree.kind == TypeTree::Kind::Record) {
        const std::vector<std::string> fields = split_literal(bare.substr(1, bare.size() - 2), ",");
        for (std::size_t at = 0; at < std::min(fields.size(), tree.parts.size()); ++at)
            check_parts(tree.parts[at], fields[at], arena);
    } else {
        // An array can start with its bounds, as in `[0:1]={a,b}`.
        const bool is_array = tree.kind == TypeTree::Kind::Array;
        for (const std::string& item : is_array
                                           ? split_literal(bare.substr(std::min(bare.find('{'), bare.size())), "{},")
                                           : split_literal(bare, "{}[](),")) {
            if (!equal_ignoring_case(trim(item), is_array ? "null" : "empty"))
                check_parts(tree.parts.front(), item, arena);
        }
    }
}

}  // namespace

sql::Adapter with_checked_parts(sql::Adapter fit, Session& session, const Column& column,
                                const std::string& bare_type) {
    const Type& inner = column.type.family() == Family::Array ? column.type.element.front() : column.type;
    if (inner.family() != Family::Other) return fit;
    TypeTree tree = read_tree(session, column.name, bare_type, column.type);
    if (tree.kind == TypeTree::Kind::Unchecked) return fit;
    return sql::chain(std::move(fit), [tree = std::move(tree)](Value value, Arena& arena) {
        check_parts(tree, value.as_string(), arena);
        return value;
    });
}

}  // namespace rh::postgres
