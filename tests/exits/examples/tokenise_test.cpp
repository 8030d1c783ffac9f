#include <csignal>
#include <string>

#include "harness/check.hpp"
#include "harness/project.hpp"

namespace {

class Tokenised : public harness::Project {
public:
    Tokenised() {
        REQUIRE(harness::eventually([&] { return service.err_so_far().ends_with('\n'); }));
        started_ = service.err_so_far();
        REQUIRE_MESSAGE(started_.starts_with("port "), started_);
        environment = {"TOKEN_PORT=" + std::to_string(std::stoi(started_.substr(5))),
                       "EXAMPLES=" + harness::build_path("examples")};
    }

    /// 600 changes with 300 cards.
    void prepare(const std::string& exit_keys) const {
        configure(
            "tables:\n  - source: public.cards\n    "
            "schema: {key: [id], columns: [{name: id, type: bigint}, {name: card, type: text}]}\n    exits:\n"
            "      - {library: '${EXAMPLES}/tokenise.so', params: {column: card, port: '${TOKEN_PORT}'}" +
            exit_keys + "}\n");
        std::string lines;
        for (int id = 0; id < 600; ++id) {
            lines += harness::inserted(
                "cards", R"({"id":)" + std::to_string(id) + R"(,"card":"c)" + std::to_string(id % 300) + "\"}");
        }
        changes(lines);
    }

    [[nodiscard]] std::string requests() const { return service.err_so_far().substr(started_.size()); }

    harness::Process service{{"/usr/bin/python3", harness::source_path("exits/examples/token_service.py")}};

private:
    std::string started_;
};

}  // namespace

TEST_CASE("the tokeniser makes one request for a window of changes") {
    for (const std::string keys : {"", ", isolation: process"}) {
        INFO(keys);
        const Tokenised project;
        project.prepare(keys);
        CHECK_STATUS(project.run(), 0);
        CHECK(project.query("SELECT count(*), count(DISTINCT card) FROM cards WHERE card LIKE 'tok%'") == "600|300");
        CHECK(project.requests() == "request for 300\n");
    }
}

TEST_CASE("a shadow run and a trace show windows too") {
    const Tokenised project;
    project.prepare("");
    const harness::Finished finished = project.rowhook("shadow CONFIG --with CONFIG --trace");
    CHECK_STATUS(finished, 0);
    CHECK_CONTAINS(finished.err, "tokenise on_upcoming with 599 -> ok");
    CHECK_CONTAINS(project.requests(), "request for 300\n");
}

TEST_CASE("the tokeniser passes its cases") {
    const Tokenised project;
    CHECK_STATUS(project.rowhook("test " + harness::source_path("exits/examples/tokenise.test.yaml")), 0);
    CHECK(project.requests().starts_with("request for 2\nrequest for 1\nrequest for 2\n"));
}

TEST_CASE("the tokeniser lets no value through while its service is down") {
    Tokenised project;
    project.prepare(", retry: {attempts: 1}");
    project.service.signal(SIGKILL);
    project.service.wait();
    const harness::Finished finished = project.run();
    CHECK_STATUS(finished, 12);
    CHECK_CONTAINS(finished.err, "on_upcoming");
    CHECK_CONTAINS(finished.err, "RHRETRY");
    CHECK(project.query("SELECT count(*) FROM cards") == "0");
}
