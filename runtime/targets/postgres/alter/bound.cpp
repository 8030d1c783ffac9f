#include "targets/postgres/alter/bound.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/postgres/dialect.hpp"
#include "targets/sql/alter/clauses.hpp"

namespace rh::postgres {
namespace {

[[noreturn]] void refuse_partition_text() {
    fail(Fault::Fatal, code::target, "the source describes a partition in a way that rowhook does not understand",
         "create or drop that partition in the target yourself");
}

/// Refuses text that could reach beyond itself in a statement: with a comment, a semicolon, or anything left open.
sql::Clause closed_clause(const std::string& text) {
    const std::string ended = text + ";";
    std::vector<sql::Token> tokens = sql::tokenize(ended, sql_dialect());
    if (!tokens.back().is(";") || text.find('\0') != std::string::npos) refuse_partition_text();
    tokens.pop_back();
    int depth = 0;
    for (const sql::Token& token : tokens) {
        if (token.is("(")) ++depth;
        if (token.is(")")) --depth;
        if (depth < 0 || token.is(";") || (token.kind == sql::Token::Kind::Blank && token.text.size() > 1))
            refuse_partition_text();
    }
    if (depth != 0) refuse_partition_text();
    return {text, sql_dialect()};
}

/// Whether a number has quotes depends on its type, which can be wider in the target.
std::string datum_of(const sql::Clause& clause) {
    std::string text = clause.text();
    if (text == "NULL" || text == "MINVALUE" || text == "MAXVALUE") return text;
    if (clause.terms.size() == 1 && text.starts_with('\'')) return text;
    const bool is_number = !text.empty() && text.find_first_not_of("0123456789.+-e") == std::string::npos;
    if (!is_number && text != "true" && text != "false") refuse_partition_text();
    return enquote(text, '\'');
}

std::vector<std::string> datums_of(const sql::Term& group, bool are_named = false) {
    if (!group.is_group()) refuse_partition_text();
    std::vector<std::string> datums;
    for (sql::Clause& clause : sql::clauses_in(group, sql_dialect())) {
        if (are_named) {
            if (!clause.has_at(0, datums.empty() ? "modulus" : "remainder")) refuse_partition_text();
            clause.erase(0, 1);
        }
        datums.push_back(datum_of(clause));
    }
    return datums;
}

}  // namespace

Bound::Bound(const std::string& text) {
    if (text == "DEFAULT") return;
    const sql::Clause clause = closed_clause(text);
    const std::size_t terms = clause.terms.size();
    if (terms == 4 && clause.find({"for", "values", "in"}) == 0) {
        strategy = Strategy::List;
        from = datums_of(clause.terms[3]);
        std::ranges::sort(from);
    } else if (terms == 4 && clause.find({"for", "values", "with"}) == 0) {
        strategy = Strategy::Hash;
        from = datums_of(clause.terms[3], true);
        if (from.size() != 2) refuse_partition_text();
    } else if (terms == 6 && clause.find({"for", "values", "from"}) == 0 && clause.has_at(4, "to")) {
        strategy = Strategy::Range;
        from = datums_of(clause.terms[3]);
        to = datums_of(clause.terms[5]);
        if (from.size() != to.size()) refuse_partition_text();
    } else {
        refuse_partition_text();
    }
}

void check_partition_key(const std::string& text) {
    const sql::Clause clause = closed_clause(text);
    const bool has_strategy = clause.has_at(0, "range") || clause.has_at(0, "list") || clause.has_at(0, "hash");
    if (!has_strategy || clause.terms.size() != 2 || !clause.terms[1].is_group()) refuse_partition_text();
}

}  // namespace rh::postgres
