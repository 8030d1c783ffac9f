#pragma once

#include <unistd.h>

#include <string>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "harness/sqlite.hpp"

/// A copy of the examples, with this build where they expect the release build.
class Checkout : public harness::Scratch {
public:
    Checkout() {
        const auto copied =
            harness::run({"cp", "-r", harness::source_path("config"), harness::source_path("schemas"), folder()});
        REQUIRE_MESSAGE(copied.status == 0, copied.err);
        write("build/.keep", "");
        REQUIRE(::symlink(harness::build_path(".").c_str(), path("build/release").c_str()) == 0);
    }

    [[nodiscard]] std::vector<std::string> command(const std::string& verb, const std::string& example) const {
        return {harness::build_path("bin/rowhook"), verb, path("config/" + example + ".yaml")};
    }

    harness::Finished run(const std::string& example, int status = 0) const {
        harness::Finished finished = harness::run(command("run", example));
        REQUIRE_MESSAGE(finished.status == status, finished.out, finished.err);
        return finished;
    }

    [[nodiscard]] std::string rows(const std::string& example, const std::string& sql) const {
        return harness::sqlite(path("build/" + example + ".db"), sql);
    }
};
