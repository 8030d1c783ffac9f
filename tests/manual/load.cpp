// Loads a configuration or a case file and prints what is wrong with it. Unlike `rowhook check`, it connects to
// nothing. Usage: manual_load config|cases FILE

#include "drivers/list.hpp"

#include <cstdio>
#include <string_view>

#include "exit_test/read/read.hpp"

int main(int count, char** words) {
    if (count != 3) return 2;
    rh::Problems problems;
    if (std::string_view(words[1]) == "cases") {
        rh::exit_test::load_cases(words[2], problems);
    } else {
        rh::load_config(words[2], rh::built_in_drivers(), problems);
    }
    for (const rh::Failure& error : problems.errors) std::puts(rh::describe(error).c_str());
    return problems.errors.empty() ? 0 : 1;
}
