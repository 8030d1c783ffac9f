#include "exit_test/expectations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/report/write_names.hpp"
#include "mapping/plan.hpp"
#include "model/types/conform.hpp"
#include "support/codec.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace rh::exit_test {
namespace {

constexpr const char* nothing = "(none)";

std::string shown_value(Value value, const Type& type) {
    if (!value.has_value()) return value.is_null() ? "null" : "(absent)";
    if (value.kind() == Value::Kind::Bytes) return fmt::format("{{hex: {}}}", to_hex(value.as_string()));
    if (type.kind == TypeKind::Boolean) return value == Value::integer(0) ? "false" : "true";
    return type.is_number() || !value.is_string() ? text_of(value) : json_string(value.as_string());
}

std::string shown_list(const std::vector<std::string>& items) {
    return "[" + join(items) + "]";
}

std::string shown_texts(std::vector<std::string> texts) {
    for (std::string& text : texts) text = json_string(text);
    return shown_list(texts);
}

bool is_same(Value a, Value b, const Type& type) {
    if (!a.has_value() || !b.has_value()) return a.kind() == b.kind();
    if (type.kind == TypeKind::Decimal) return compare(a, b, type) == 0;
    // A column with no type keeps a number as a number, and a case writes it as text.
    return a == b || text_of(a) == text_of(b);
}

/// A row of an expectation, which speaks only of the columns that it names.
struct Pattern {
    Pattern(const CaseRow& row, const Table& its_table, Arena& arena)
        : place(row.place), table(its_table), values(typed_row(row, table, arena)) {
        for (const Cell& cell : row.cells) columns.push_back(table.find(cell.column).value());
    }

    [[nodiscard]] std::vector<std::size_t> differing(Row row) const {
        std::vector<std::size_t> found = columns;
        std::erase_if(found, [&](std::size_t at) { return is_same(values[at], row[at], table.columns[at].type); });
        return found;
    }

    std::string place;
    const Table& table;
    std::vector<Value> values;
    std::vector<std::size_t> columns;
};

std::string shown_row(const Table& table, Row row) {
    std::vector<std::string> cells;
    for (std::size_t at = 0; at < row.size(); ++at) {
        const Column& column = table.columns[at];
        if (!row[at].is_absent()) cells.push_back(column.name + ": " + shown_value(row[at], column.type));
    }
    return "{" + join(cells) + "}";
}

/// Pairs as many patterns with rows as can be. A loose pattern gives way where a stricter one needs its row.
class Pairing {
public:
    Pairing(const std::vector<Pattern>& patterns, const KeptRows& actual)
        : patterns_(patterns), rows_(actual.rows), owners_(rows_.size()) {
        for (std::size_t pattern = 0; pattern < patterns.size(); ++pattern) {
            std::vector<bool> tried(rows_.size());
            if (!find_row(pattern, tried)) unpaired_.push_back(&patterns[pattern]);
        }
    }

    [[nodiscard]] const std::vector<const Pattern*>& unpaired_patterns() const { return unpaired_; }
    [[nodiscard]] std::vector<Row> unpaired_rows() const {
        std::vector<Row> rows;
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            if (!owners_[row]) rows.emplace_back(rows_[row]);
        }
        return rows;
    }

private:
    bool find_row(std::size_t pattern, std::vector<bool>& tried) {
        for (const bool takes_owned : {false, true}) {
            for (std::size_t row = 0; row < rows_.size(); ++row) {
                const std::optional<std::size_t> owner = owners_[row];
                if (tried[row] || owner.has_value() != takes_owned || !patterns_[pattern].differing(rows_[row]).empty())
                    continue;
                tried[row] = true;
                if (owner && !find_row(*owner, tried)) continue;
                owners_[row] = pattern;
                return true;
            }
        }
        return false;
    }

    const std::vector<Pattern>& patterns_;
    const std::vector<std::vector<Value>>& rows_;
    std::vector<std::optional<std::size_t>> owners_;
    std::vector<const Pattern*> unpaired_;
};

class Judge {
public:
    Judge(const Expectation& expect, const Observed& seen, Sandboxes& sandboxes, CaseResult& result)
        : expect_(expect), seen_(seen), sandboxes_(sandboxes), result_(result) {}

    void run() {
        check_result();
        if (expect_.final) check_image("final", *expect_.final, seen_.final);
        if (expect_.old_final) check_image("old_final", *expect_.old_final, seen_.old_final);
        if (expect_.calls) check_calls(*expect_.calls);
        if (expect_.emitted) check_emitted("emitted", *expect_.emitted, true);
        if (expect_.emitted_as) check_emitted("emitted_as", *expect_.emitted_as, false);
        for (const TableRows& rows : expect_.rows) check_rows(rows);
        for (const auto& [name, amount] : expect_.counters) {
            const auto counter = seen_.counters.find(name);
            check("counters." + name, std::to_string(amount),
                  std::to_string(counter == seen_.counters.end() ? 0 : counter->second));
        }
        if (expect_.puts) check_puts(*expect_.puts);
        for (const std::string& text : expect_.output) check_contains("output", text, seen_.output);
        if (expect_.events) check("events", shown_list(*expect_.events), shown_list(seen_.events));
        if (expect_.held) check("held", std::to_string(*expect_.held), std::to_string(seen_.held));
        if (expect_.skipped) check("skipped", std::to_string(*expect_.skipped), std::to_string(seen_.skipped));
        if (expect_.messages) check("messages", shown_texts(*expect_.messages), shown_texts(seen_.messages));
        if (expect_.stopped) check("stopped", fmt::format("{}", *expect_.stopped), fmt::format("{}", seen_.is_stopped));
    }

private:
    void differ(const std::string& place, std::string what, std::string expected, std::string actual) {
        result_.differences.push_back({place, std::move(what), std::move(expected), std::move(actual)});
    }

    void check(std::string what, std::string expected, std::string actual) {
        if (expected != actual) differ(expect_.place, std::move(what), std::move(expected), std::move(actual));
    }

    void check_contains(const char* what, const std::string& part, const std::string& text) {
        if (text.find(part) == std::string::npos) differ(expect_.place, what, json_string(part), json_string(text));
    }

    /// Where a case names no result, any that is no failure will do.
    void check_result() {
        if (expect_.result ? *expect_.result != seen_.result : seen_.failure && !expect_.message) {
            differ(expect_.place, "result", expect_.result.value_or("no failure"), seen_.result);
            if (seen_.failure) result_.notes.push_back(describe(*seen_.failure, true));
        }
        // A run would only log it, and be slow.
        if (seen_.upcoming_failure && !seen_.failure) {
            differ(expect_.place, "on_upcoming", "no failure", seen_.upcoming_failure->code);
            result_.notes.push_back(describe(*seen_.upcoming_failure, true));
        }
        if (expect_.message) check_contains("message", *expect_.message, seen_.failure ? seen_.failure->cause : "");
    }

    void check_row(const std::string& what, const Pattern& pattern, Row row) {
        for (const std::size_t at : pattern.differing(row)) {
            const Column& column = pattern.table.columns[at];
            differ(pattern.place, what + "." + column.name, shown_value(pattern.values[at], column.type),
                   shown_value(row[at], column.type));
        }
    }

    void report_missing(std::string what, const Pattern& pattern) {
        differ(pattern.place, std::move(what), shown_row(pattern.table, pattern.values), nothing);
    }

    void check_image(const char* what, const CaseRow& expected, const std::optional<KeptRows>& image) {
        if (image) return check_row(what, Pattern(expected, image->table, arena_), image->rows.front());
        const TableRule& rule = result_.test->pipeline().tables.front();
        const FoundTable own = sandboxes_.find(target_name(rule, named_by(rule)), expected.place);
        report_missing(what, Pattern(expected, own.table, arena_));
    }

    void check_calls(const std::vector<std::string>& expected) {
        std::vector<std::string> calls;
        for (const ExitCall& call : seen_.calls) {
            const bool names_exit =
                calls.size() < expected.size() && expected[calls.size()].find(' ') != std::string::npos;
            calls.push_back((names_exit ? call.exit + " " : "") + std::string(call.callback));
        }
        check("calls", shown_list(expected), shown_list(calls));
    }

    void check_emitted(const std::string& what, const std::vector<TableRows>& tables, bool only_inserts) {
        std::vector<EmittedRow> emitted = seen_.emitted;
        std::erase_if(emitted, [&](const EmittedRow& row) { return only_inserts && row.kind != WriteKind::Insert; });
        for (const EmittedRow& row : emitted) {
            if (tables.empty())
                differ(expect_.place, what + "." + row.table.name, nothing, shown_row(row.table, row.rows[0]));
        }
        for (const TableRows& expected : tables) {
            const FoundTable found = sandboxes_.find(expected.table, expected.place);
            std::size_t count = 0;
            const auto label = [&] { return fmt::format("{}.{}[{}]", what, expected.table, count + 1); };
            for (const EmittedRow& row : emitted) {
                if (!equal_ignoring_case(row.table.name, expected.table)) continue;
                if (count < expected.rows.size()) {
                    check(label(), std::string(write_name(expected.rows[count].write)),
                          std::string(write_name(row.kind)));
                    check_row(label(), Pattern(expected.rows[count], row.table, arena_), row.rows[0]);
                } else {
                    differ(expected.place, label(), nothing, shown_row(row.table, row.rows[0]));
                }
                ++count;
            }
            for (; count < expected.rows.size(); ++count)
                report_missing(label(), Pattern(expected.rows[count], found.table, arena_));
        }
    }

    void check_rows(const TableRows& expected) {
        const FoundTable found = sandboxes_.find(expected.table, expected.place);
        std::vector<Pattern> patterns;
        for (const CaseRow& row : expected.rows) patterns.emplace_back(row, found.table, arena_);
        const KeptRows actual = found.rows(arena_);
        const Pairing pairing(patterns, actual);
        std::vector<Row> left = pairing.unpaired_rows();
        for (const Pattern* pattern : pairing.unpaired_patterns()) {
            const std::string what = fmt::format("rows.{}[{}]", expected.table, pattern - patterns.data() + 1);
            const auto closest = std::min_element(left.begin(), left.end(), [&](Row a, Row b) {
                return pattern->differing(a).size() < pattern->differing(b).size();
            });
            if (closest == left.end()) {
                report_missing(what, *pattern);
                continue;
            }
            check_row(what, *pattern, *closest);
            left.erase(closest);
        }
        for (const Row row : left)
            differ(expected.place, "rows." + expected.table, nothing, shown_row(found.table, row));
    }

    void check_puts(const std::map<std::string, std::string>& expected) {
        std::map<std::string, std::pair<std::optional<std::string>, std::optional<std::string>>> files;
        for (const auto& [path, bytes] : expected) files[path].first = bytes;
        for (const Put& put : seen_.puts) files[put.path].second = files[put.path].second.value_or("") + put.bytes;
        const auto shown = [](const std::optional<std::string>& bytes) {
            return bytes ? json_string(*bytes) : nothing;
        };
        for (const auto& [path, sides] : files) {
            if (sides.first != sides.second)
                differ(expect_.place, "puts." + path, shown(sides.first), shown(sides.second));
        }
    }

    const Expectation& expect_;
    const Observed& seen_;
    Sandboxes& sandboxes_;
    CaseResult& result_;
    Arena arena_;
};

}  // namespace

void check_expectations(const Expectation& expect, const Observed& seen, Sandboxes& sandboxes, CaseResult& result) {
    Judge(expect, seen, sandboxes, result).run();
}

}  // namespace rh::exit_test
