#include "exit_test/read/read.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "config/read/read_exit.hpp"
#include "config/read/read_pipeline.hpp"
#include "config/read/read_table.hpp"
#include "config/yaml/yaml.hpp"
#include "drivers/list.hpp"
#include "exit_test/fixtures.hpp"
#include "exit_test/read/events.hpp"
#include "exit_test/read/read_parts.hpp"
#include "mapping/plan.hpp"

namespace rh::exit_test {
namespace {

/// The keys that make up the configuration. A case can give any of them anew.
constexpr std::string_view configuration_keys[] = {
    "source",    "source_id",   "target",     "key",         "schema",     "add_columns", "mapping", "columns",
    "exclude",   "suppress",    "conflict",   "count",       "accumulate", "deduct",      "retry",   "on_error",
    "on_absent", "new_columns", "zero_dates", "nul_in_text", "exit",       "exits",       "notify",  "maps"};

std::vector<Node> configuration_entries(Section& section) {
    std::vector<Node> entries;
    for (const std::string_view key : configuration_keys) {
        if (const Node* entry = section.find(key)) entries.push_back(*entry);
    }
    return entries;
}

/// A table is named after the file of its definition, as in the configurations that `init` writes.
std::string default_source(const Node& schema) {
    if (!schema.is_scalar()) return "test";
    const std::string file = schema.text.substr(schema.text.rfind('/') + 1);
    return file.substr(0, file.find('.'));
}

TableRule read_entry(Section& section) {
    TableRule entry{.source = default_source(section.at("schema"))};
    section.require("schema", "{key: [id], columns: [{name: id, type: bigint}]}");
    if (const Node* exit = section.find("exit")) entry.exits.push_back(read_exit(section.reader(), *exit, entry.retry));
    read_table(section, entry);
    if (entry.source.find_first_of("*?[") != std::string::npos)
        section.reader().refuse(section.at("source"), "the name of one table");
    return entry;
}

std::shared_ptr<const Config> read_configuration(Reader& reader, const Node& owner, std::vector<Node> entries) {
    const Node node{.kind = Node::Kind::Map,
                    .line = owner.line,
                    .children = std::make_shared<const std::vector<Node>>(std::move(entries))};
    Section section(reader, node, "a test");
    auto config = std::make_shared<Config>(Config{.path = reader.file(), .folder = reader.folder()});
    PipelineConfig& pipeline = config->subscriptions.emplace_back();
    pipeline = {.place = section.place(),
                .name = "test",
                .source_id = "test",
                .targets = {local_target(":memory:", section.place())}};
    section.read("source_id", pipeline.source_id);
    if (const Node* notify = section.find("notify")) {
        pipeline.notify = read_notify(reader, *notify);
        pipeline.notify->stop_on_error = true;
        pipeline.source.emplace();
        pipeline.patience = {};
        if (pipeline.notify->method == NotifyConfig::Method::Msg)
            reader.error(*notify, "`method: msg` calls no exit, so there is none to test", "name a `library`");
    }
    if (const Node* maps = section.find("maps")) {
        for (const Node& entry : reader.entries(*maps)) config->maps.push_back(read_nested_map(reader, entry));
    }
    if (!pipeline.notify || section.has("schema") || section.has("exit") || section.has("exits"))
        pipeline.tables.push_back(read_entry(section));
    section.finish();
    make_harmless(*config);
    return config;
}

std::string own_table(const Case& test) {
    const std::vector<TableRule>& tables = test.pipeline().tables;
    return tables.empty() ? "" : target_name(tables.front(), named_by(tables.front()));
}

void read_starting_state(Section& section, Case& test) {
    Reader& reader = section.reader();
    if (const Node* setup = section.find("setup")) {
        for (const Node& item : reader.list(*setup)) {
            if (!item.is_scalar()) reader.refuse(item, "SQL", "put it in quotes, or in a block after `|`");
            test.setup.push_back({reader.place(item), item.text});
        }
    }
    if (const Node* given = section.find("given")) {
        for (TableRows& rows : read_table_rows(reader, *given, own_table(test))) test.given.push_back(std::move(rows));
    }
}

std::optional<Step> read_listed_change(Reader& reader, const Node& node, const Journal& journal, const Case& test) {
    if (node.text == "clear" || node.text == "refresh") {
        return Step{.place = reader.place(node),
                    .kind = node.text == "clear" ? Step::Kind::Clear : Step::Kind::Refresh,
                    .journal = journal};
    }
    Section section(reader, node, "a change");
    std::optional<Step> step = read_change(section);
    const Journal own_journal = read_journal(section, journal);
    std::optional<Expectation> expect = read_expectation(section, own_table(test));
    if (step) {
        step->journal = own_journal;
        step->expect = std::move(expect);
    } else {
        section.require("insert", "{id: 1}");
    }
    section.finish();
    return step;
}

void read_steps(Section& section, Journal journal, Case& test) {
    Reader& reader = section.reader();
    if (std::optional<Step> step = read_change(section)) {
        step->journal = journal;
        test.steps.push_back(std::move(*step));
    }
    const Node* changes = section.find("changes");
    if (changes == nullptr) return;
    if (!test.steps.empty()) reader.error(*changes, "a change stands beside `changes`", "move it into the list");
    for (const Node& item : reader.list(*changes)) {
        if (std::optional<Step> step = read_listed_change(reader, item, journal, test))
            test.steps.push_back(std::move(*step));
        // Only the first has the sequence of the case; the others count on from it.
        journal.sequence.reset();
    }
}

/// A column that the definition lacks is a slip, unless the case is about new columns.
void check_columns(const Case& test, const Step& step, Problems& problems) {
    const TableRule& entry = test.pipeline().tables.front();
    const auto is_about_them = [](const std::optional<Expectation>& expect) {
        return expect && expect->result == code::new_column;
    };
    if (!entry.schema || entry.new_columns != NewColumns::Stop || is_about_them(step.expect) ||
        is_about_them(test.expect)) {
        return;
    }
    const auto check = [&](const CaseRow& row) {
        for (const Cell& cell : row.cells) {
            if (entry.schema->find(cell.column) ||
                std::count(entry.exclude.begin(), entry.exclude.end(), cell.column) > 0)
                continue;
            add_problem(problems.errors, row.place, fmt::format("the definition has no column {}", shown(cell.column)),
                        suggestion(cell.column, entry.schema->column_names()) + "name a column of `schema`");
        }
    };
    if (step.before) check(*step.before);
    if (step.after) check(*step.after);
    std::for_each(step.rows.begin(), step.rows.end(), check);
}

void check_expectations(const Case& test, Problems& problems) {
    const auto refuse = [&](const std::string& place, const char* cause, const char* advice) {
        add_problem(problems.errors, place, cause, advice);
    };
    const bool is_notify = test.pipeline().notify.has_value();
    bool expects = test.expect.has_value();
    for (const Step& step : test.steps) {
        if (!step.expect) continue;
        expects = true;
        if (is_notify || !step.expect->output.empty() || step.expect->events || step.expect->held)
            refuse(step.expect->place, "this can be expected only of the whole case", "move it to the case's `expect`");
    }
    if (!expects) refuse(test.place, "the case expects nothing", "add `expect: {result: ok}` at the least");
    if (!test.expect) return;
    if (!is_notify && (test.expect->events || test.expect->held))
        refuse(test.expect->place, "`events` and `held` are about a notify exit", "name one under `notify`");
    if (test.steps.empty() && (test.expect->final || test.expect->old_final))
        refuse(test.expect->place, "a case with no change has no final image", "remove that expectation");
}

void check_case(const Case& test, Problems& problems) {
    const auto refuse = [&](const char* cause, const char* advice) {
        add_problem(problems.errors, test.place, cause, advice);
    };
    if (test.steps.empty() && test.events.empty())
        refuse("the case does nothing",
               "give it `insert`, `update`, `delete`, `clear`, `refresh`, `changes` or `events`");
    if (!test.steps.empty() && !test.events.empty())
        refuse("the case has both changes and `events`", "make it two cases");
    if (!test.events.empty() && !test.pipeline().notify)
        refuse("`events` need a notify exit", "name one under `notify`");
    if (!test.steps.empty() && test.pipeline().tables.empty()) return refuse("changes need a table", "give a `schema`");
    for (const Step& step : test.steps) {
        check_columns(test, step, problems);
        if (step.kind == Step::Kind::SchemaChange && test.pipeline().notify)
            refuse("a notify exit is not told of a `schema_change`", "test it in a case without `notify`");
    }
    check_expectations(test, problems);
}

class FileReader {
public:
    FileReader(Reader& reader, const Node& root) : reader_(reader), root_(root), file_(reader, root, "a case file") {}

    std::vector<Case> read() {
        if (const Node* version = file_.find("version"); version != nullptr && version->text != "1")
            reader_.refuse(*version, "1", "a later version needs a later rowhook");
        shared_entries_ = configuration_entries(file_);
        journal_ = read_journal(file_, {});
        file_.find("setup");
        file_.find("given");
        file_.require("cases", "[{name: first, insert: {id: 1}, expect: {result: ok}}]");
        // Anchors need a place to be defined.
        for (const Node& entry : root_.items()) {
            if (entry.key.starts_with("x-")) file_.find(entry.key);
        }
        std::vector<Case> cases;
        if (const Node* listed = file_.find("cases")) {
            for (const Node& item : reader_.list(*listed)) cases.push_back(read_case(item, cases.size() + 1));
            if (cases.empty() && !listed->is_map()) reader_.error(*listed, "`cases` is empty", "add one");
        }
        file_.finish();
        return cases;
    }

private:
    Case read_case(const Node& node, std::size_t number) {
        const std::size_t errors_before = reader_.problems().errors.size();
        Section section(reader_, node, "a case");
        Case test{.name = fmt::format("case {}", number), .place = section.place()};
        section.read("name", test.name);
        if (!names_.insert(test.name).second)
            reader_.error(node, fmt::format("two cases are named {}", shown(test.name)), "rename one");
        test.config = configuration_for(section);
        read_starting_state(file_, test);
        read_starting_state(section, test);
        read_steps(section, read_journal(section, journal_), test);
        if (const Node* events = section.find("events")) test.events = read_events(reader_, *events);
        test.expect = read_expectation(section, own_table(test));
        section.finish();
        // A misspelt `expect` should not be reported a second time as a missing one.
        if (reader_.problems().errors.size() == errors_before) check_case(test, reader_.problems());
        return test;
    }

    std::shared_ptr<const Config> configuration_for(Section& section) {
        std::vector<Node> entries = configuration_entries(section);
        if (entries.empty()) {
            if (!shared_) shared_ = read_configuration(reader_, root_, shared_entries_);
            return shared_;
        }
        const bool has_own_exits = section.has("exit") || section.has("exits");
        for (const Node& entry : shared_entries_) {
            const bool names_exits = entry.key == "exit" || entry.key == "exits";
            if (names_exits ? !has_own_exits : !section.has(entry.key)) entries.push_back(entry);
        }
        return read_configuration(reader_, section.node(), std::move(entries));
    }

    Reader& reader_;
    const Node& root_;
    Section file_;
    std::vector<Node> shared_entries_;
    std::shared_ptr<const Config> shared_;
    Journal journal_;
    std::set<std::string> names_;
};

std::vector<Case> read_file(const std::optional<Node>& root, const std::string& path, Problems& problems) {
    if (!root) return {};
    Reader reader(path, {}, built_in_drivers(), problems);
    if (root->find("subscriptions") != nullptr) {
        reader.error(*root, "this is a configuration, not a case file", "name a file that has `cases`");
        return {};
    }
    return FileReader(reader, *root).read();
}

}  // namespace

std::vector<Case> load_cases(const std::string& path, Problems& problems) {
    return read_file(load_yaml(path, {}, problems), path, problems);
}

std::vector<Case> parse_cases(std::string_view text, const std::string& path, Problems& problems) {
    return read_file(parse_yaml(text, path, {}, problems), path, problems);
}

}  // namespace rh::exit_test
