// What worked with one release works with all later ones: exits and configurations.

#include <sstream>

#include "drivers/list.hpp"
#include "frozen.hpp"

namespace {

/// All that the frozen exits have left behind after a run and a refresh.
std::string tour(const std::string& version, const std::string& headers, const std::string& isolation) {
    Frozen project(version);
    project.environment = {"EXITS=" + project.built(headers), "ISOLATION=" + isolation};
    project.query("CREATE TABLE classic_calls (what text)");
    CHECK_STATUS(project.rowhook("run exits.yaml"), 4);
    std::string text = project.read("native.txt") + project.read("notify.txt");
    const auto add = [&](const char* table, const char* database) {
        text += std::string(table) + ":\n" +
                project.query(std::string("SELECT * FROM ") + table + " ORDER BY rowid", database) + "\n";
    };
    for (const char* table : {"native", "plain", "classic", "classic_calls"}) add(table, "target.db");
    add("journal", "journal.db");
    CHECK_STATUS(project.rowhook("errors discard exits.yaml --all"), 0);
    CHECK_STATUS(project.rowhook("refresh exits.yaml"), 0);
    for (const char* table : {"native", "native_calls"}) add(table, "target.db");
    if (project.exists("later.yaml")) {
        CHECK_STATUS(project.rowhook("run later.yaml"), 4);
        for (const char* table : {"even", "odd", "totals", "calls"}) add(table, "later.db");
        text += project.read("later.txt");
    }
    for (std::size_t at = 0; (at = text.find("; ", at)) != std::string::npos;) text.replace(at, 2, "\n");
    return text;
}

}  // namespace

TEST_CASE("frozen files have not been touched") {
    for_each_version([](const std::string& version) {
        CHECK_STATUS(harness::run({"sha256sum", "--check", "--quiet", "SHA256SUMS"}, {Frozen(version).source_folder()}),
                     0);
    });
}

TEST_CASE("today's headers keep each frozen member's offset and type, and each constant") {
    for_each_version([](const std::string& version) {
        const Frozen project(version);
        std::istringstream frozen(harness::run({project.built("frozen") + "/layout"}).out);
        std::istringstream today(harness::run({project.built("today") + "/layout"}).out);
        int lines = 0;
        for (std::string was, is; std::getline(frozen, was); ++lines) {
            std::getline(today, is);
            CHECK(is == was);
        }
        CHECK(lines > 200);
    });
}

TEST_CASE("native, plain C, classic and notify exits that were built from frozen headers do what they did") {
    for_each_version([](const std::string& version) {
        const std::string expected = Frozen(version).read("tour.txt");
        CHECK(tour(version, "frozen", "none") == expected);
        CHECK(tour(version, "frozen", "process") == expected);
    });
}

TEST_CASE("their sources build with today's headers, and do the same") {
    for_each_version(
        [](const std::string& version) { CHECK(tour(version, "today", "none") == Frozen(version).read("tour.txt")); });
}

TEST_CASE("a frozen configuration with every key is still taken") {
    for_each_version([](const std::string& version) {
        rh::Problems problems;
        const rh::Config config =
            rh::load_config(Frozen(version).path("every_key.yaml"), rh::built_in_drivers(), problems);
        for (const rh::Failure& error : problems.errors) FAIL_CHECK(rh::describe(error));
        CHECK(config.subscriptions.size() >= 4);
    });
}

TEST_CASE("freeze: write the tour of each version that has none" * doctest::skip()) {
    for_each_version([](const std::string& version) {
        const Frozen project(version);
        if (project.exists("tour.txt")) return;
        std::filesystem::copy(project.write("tour.txt", tour(version, "frozen", "none")), project.source_folder());
    });
}
