#include "harness/check.hpp"
#include "harness/project.hpp"

using harness::Project;

namespace {

/// A program built with sanitizers can only be linked by one that has them too.
harness::Finished shell(const Project& project, const std::string& commands) {
    return harness::run({"/bin/sh", "-ec", "PATH=$(dirname \"$CMAKE\"):$PWD/moved/bin:$PATH; " + commands},
                        {.folder = project.folder(), .environment = {"CMAKE=" CMAKE_PROGRAM, "CXXFLAGS=" CXX_FLAGS}});
}

}  // namespace

TEST_CASE("a prefix that has been moved makes projects that build, pass and run") {
    const Project project;
    REQUIRE(shell(project, "cmake --install '" + harness::build_path("") + "' --prefix first; mv first moved").status ==
            0);
    CHECK(project.exists("moved/share/rowhook/config.schema.json"));
    CHECK_STATUS(shell(project,
                       "test -f $(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --variable includedir rowhook)"
                       "/rowhook/cpp/call.hpp"),
                 0);
    for (const std::string kind : {"native", "classic", "notify"}) {
        CAPTURE(kind);
        const harness::Finished made = shell(project, "rowhook new " + kind + " --kind " + kind + "; cd " + kind +
                                                          "; cmake --workflow --preset test; rowhook run rowhook.yaml");
        CHECK_STATUS(made, 0);
        CHECK_LACKS(made.out + made.err, "warning:");
        CHECK(project.query("SELECT email, amount FROM orders WHERE id = 1", kind + "/target.db") ==
              (kind == "notify" ? "ann@example.com|24.90" : "***|24.90"));
    }

    project.append("classic/schemas/orders.yaml", "  - {name: added, type: integer}\n");
    CHECK_STATUS(shell(project, "cmake --build classic/build"), 0);
    CHECK_CONTAINS(project.read("classic/build/images.h"), "int32_t added;");

    project.write("user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(rowhook 0.1 REQUIRED)
add_executable(user main.cpp)
target_link_libraries(user rowhook::testing)
)");
    project.write("user/main.cpp", R"(#include <rowhook/testing.hpp>
int main() { return rowhook::testing::Cases::from_file("masks.yaml").run().status(); }
)");
    project.write("masks.yaml", R"(
schema: {key: [id], columns: [{name: id, type: bigint}, {name: email, type: text}]}
exit: {stock: mask, params: {columns: {email: redact}}}
cases: [{insert: {id: 1, email: ann@example.com}, expect: {final: {email: "***"}}}]
)");
    CHECK_STATUS(shell(project, "cmake -S user -B user/build; cmake --build user/build; user/build/user"), 0);
}

TEST_CASE("new overwrites nothing") {
    const Project project;
    project.write("mine/cases.yaml", "mine");
    CHECK_STATUS(project.rowhook("new mine"), 8);
    CHECK(project.read("mine/cases.yaml") == "mine");
    CHECK_FALSE(project.exists("mine/CMakeLists.txt"));
    CHECK_STATUS(project.rowhook("new other --kind clasic"), 8);
}

TEST_CASE("init writes what check accepts and run applies, for each format") {
    const std::pair<const char*, const char*> files[] = {
        {"debezium", R"({"op":"c","source":{"schema":"s","table":"t"},"after":{"id":1,"n":"1234"}})"},
        {"wal2json", R"j({"action":"I","schema":"s","table":"t","columns":[{"name":"id","type":"integer","value":1},)j"
                     R"({"name":"n","type":"text","value":"1234"}]})"},
        {"maxwell", R"({"database":"s","table":"t","type":"insert","ts":1,"data":{"id":1,"n":"1234"}})"},
        {"canal", R"({"database":"s","table":"t","type":"UPDATE","isDdl":false,"pkNames":["id"],"old":[{"n":"1"}],)"
                  R"("mysqlType":{"id":"int","n":"text"},"data":[{"id":"1","n":"1234"}]})"},
        {"goldengate", R"({"table":"s.t","op_type":"I","primary_keys":["id"],"after":{"id":1,"n":"1234"}})"}};
    for (const auto& file : files) {
        const Project project;
        project.changes(std::string(file.second) + "\n");
        const harness::Finished written = project.rowhook("init changes.jsonl --dir made");
        CHECK_STATUS(written, 0);
        CHECK_CONTAINS(written.out, file.first);
        CHECK_STATUS(project.rowhook("check made/rowhook.yaml"), 0);
        CHECK_STATUS(project.rowhook("run made/rowhook.yaml"), 0);
        CHECK(project.query("SELECT id, n FROM t", "made/target.db") == "1|1234");
        CHECK_STATUS(project.rowhook("init changes.jsonl --dir made"), 8);
    }
}

TEST_CASE("init keeps namesakes apart, and says what is left to decide") {
    const Project project;
    project.changes(R"({"op":"c","source":{"schema":"a","table":"t"},"after":{"price":"1234"}}
{"op":"c","source":{"schema":"b","table":"t"},"after":{"id":2}}
{"op":"c","source":{"schema":"b","table":"../${x}: y"},"after":{"id":3}}
)");
    const harness::Finished written = project.rowhook("init changes.jsonl");
    CHECK_CONTAINS(written.out, "fill in `key`");
    CHECK_CONTAINS(project.read("schemas/a_t.yaml"), "`encoding`");
    CHECK_STATUS(project.run(), 0);
    CHECK(project.query("SELECT price, b.id, c.id FROM a_t, b_t b, \"../${x}: y\" c") == "1234|2|3");

    project.write("empty.jsonl", "");
    CHECK_STATUS(project.rowhook("init empty.jsonl --dir other"), 8);
}
