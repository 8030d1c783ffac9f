#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/selection.hpp"
#include "exit_host/loader/load.hpp"
#include "mapping/plan.hpp"

namespace rh::cli {
namespace {

Status print_header(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    std::vector<ClassicRule> rules;
    for (const PipelineConfig* pipeline : chosen_pipelines(config, arguments, Nested::Included)) {
        for (const TableRule& rule : pipeline->tables) {
            std::optional<ClassicTables> tables = classic_tables(rule);
            if (tables && names_table(arguments, rule.source, tables->final.name))
                rules.push_back({&rule, std::move(*tables)});
        }
    }
    if (rules.empty()) {
        fail_usage(config.path, "no table that was asked for has a `schema`, which the structs are made from",
                   "give it one; `rowhook init` writes them");
    }
    const std::optional<std::string> program = arguments.value("cobol");
    fmt::print("{}", program ? classic_copybook(rules, *program) : classic_header(rules));
    return Status::Ok;
}

}  // namespace

Command header_command() {
    return {"header",
            "CONFIG",
            "Print the C structs of the classic images",
            1,
            1,
            {{"table", "NAME", "print this table only; can be repeated"},
             {"cobol", "FUNCTION", "print the copybook of this COBOL exit instead"}},
            print_header};
}

}  // namespace rh::cli
