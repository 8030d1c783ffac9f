#include "exit_test/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json_writer.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh::exit_test {
namespace {

std::string padded(std::string_view text, std::size_t width) {
    std::string shown = printable(text);
    return shown.append(width - std::min(width, count_characters(shown)), ' ');
}

std::string side_by_side(const std::vector<Difference>& differences) {
    constexpr std::size_t widest_column = 60;
    std::vector<Difference> lines = {{"", "", "expected", "actual"}};
    lines.insert(lines.end(), differences.begin(), differences.end());
    const auto width_of = [&](std::string Difference::*cell) {
        std::size_t width = 0;
        for (const Difference& line : lines) width = std::max(width, count_characters(printable(line.*cell)));
        return std::min(width, widest_column);
    };
    for (Difference& line : lines) {
        if (!line.place.empty()) line.place = "line " + line.place.substr(line.place.rfind(':') + 1);
    }
    const std::size_t widths[] = {width_of(&Difference::place), width_of(&Difference::what),
                                  width_of(&Difference::expected)};
    std::string text;
    for (const Difference& line : lines) {
        text += fmt::format("  {}  {}  {}  {}\n", padded(line.place, widths[0]), padded(line.what, widths[1]),
                            padded(line.expected, widths[2]), printable(line.actual));
    }
    return text;
}

std::string details(const CaseResult& result) {
    std::string text = result.differences.empty() ? "" : side_by_side(result.differences);
    for (const std::string& note : result.notes) text += fmt::format("  {}\n", printable(note));
    if (result.error) text += fmt::format("  {}\n", printable(describe(*result.error, true)));
    return text;
}

/// XML has no way to write a control character, a stray byte, U+FFFE or U+FFFF, so those are spelt out.
std::string xml_line(std::string_view line) {
    const std::string shown = printable(line);
    std::string text;
    for (std::string_view rest = shown; !rest.empty(); rest.remove_prefix(1)) {
        if (rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF")) {
            text += rest[2] == '\xBE' ? "\\ufffe" : "\\uffff";
            rest.remove_prefix(2);
        } else if (std::string_view("<>&\"").find(rest.front()) != std::string_view::npos) {
            text += fmt::format("&#{};", static_cast<int>(rest.front()));
        } else {
            text += rest.front();
        }
    }
    return text;
}

std::string xml_lines(std::string_view lines) {
    std::string text;
    for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos; lines.remove_prefix(end + 1))
        text += xml_line(lines.substr(0, end)) + '\n';
    return text;
}

const std::string& file_of(const CaseResult& result) {
    return result.test->config->path;
}

std::string junit_counts(std::span<const CaseResult> results) {
    const TestTotals counts = totals(results);
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", results.size(), counts.failed,
                       counts.errors, counts.seconds);
}

std::string junit_case(const CaseResult& result) {
    const std::string head = fmt::format(R"(    <testcase name="{}" classname="{}" time="{:.3f}")",
                                         xml_line(result.test->name), xml_line(file_of(result)), result.seconds);
    if (result.has_passed()) return head + "/>\n";
    const std::string message = result.error ? result.error->cause : result.differences.front().what + " differs";
    return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", head,
                       result.error ? "error" : "failure", xml_line(message), xml_lines(details(result)));
}

JsonObject result_as_json(const CaseResult& result) {
    std::vector<JsonObject> differences;
    for (const Difference& difference : result.differences) {
        differences.push_back(JsonObject()
                                  .add("place", difference.place)
                                  .add("what", difference.what)
                                  .add("expected", difference.expected)
                                  .add("actual", difference.actual));
    }
    JsonObject object;
    object.add("name", result.test->name).add("place", result.test->place);
    object.add("outcome", result.error ? "error" : result.has_passed() ? "passed" : "failed");
    object.add("differences", differences).add("failures", result.notes);
    if (result.error) object.add("error", describe(*result.error, true));
    return object;
}

}  // namespace

TestTotals totals(std::span<const CaseResult> results) {
    TestTotals counts;
    for (const CaseResult& result : results) {
        ++(result.error ? counts.errors : result.has_passed() ? counts.passed : counts.failed);
        counts.seconds += result.seconds;
    }
    return counts;
}

Status status_of(std::span<const CaseResult> results) {
    Status status = Status::Ok;
    for (const CaseResult& result : results) {
        if (!result.differences.empty()) status = std::max(status, Status::Warning);
        if (result.error)
            status = std::max(status, result.error->fault == Fault::Transient ? Status::Stopped : Status::Usage);
    }
    return status;
}

std::string result_as_text(const CaseResult& result) {
    return fmt::format("{} {}: {}\n{}", result.error ? "ERROR" : "FAILED", printable(result.test->place),
                       printable(result.test->name), details(result));
}

std::string totals_as_text(const TestTotals& counts) {
    const std::string text = fmt::format("{} passed, {} failed", counts.passed, counts.failed);
    return counts.errors == 0 ? text : fmt::format("{}, {} in error", text, counts.errors);
}

std::string results_as_json(std::span<const CaseResult> results) {
    const TestTotals counts = totals(results);
    std::vector<JsonObject> cases;
    for (const CaseResult& result : results) cases.push_back(result_as_json(result));
    return JsonObject()
        .add("passed", counts.passed)
        .add("failed", counts.failed)
        .add("errors", counts.errors)
        .add("cases", cases)
        .str();
}

std::string results_as_junit(std::span<const CaseResult> results) {
    std::string xml =
        fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", junit_counts(results));
    while (!results.empty()) {
        const std::string& file = file_of(results.front());
        const std::span<const CaseResult> suite(
            results.begin(), std::find_if(results.begin(), results.end(),
                                          [&](const CaseResult& result) { return file_of(result) != file; }));
        xml += fmt::format("  <testsuite name=\"{}\" {}>\n", xml_line(file), junit_counts(suite));
        for (const CaseResult& result : suite) xml += junit_case(result);
        xml += "  </testsuite>\n";
        results = results.subspan(suite.size());
    }
    return xml + "</testsuites>\n";
}

}  // namespace rh::exit_test
