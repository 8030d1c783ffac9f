// Exits that do to the process what ordinary libraries do.

#include <fmt/core.h>

#include <csignal>
#include <deque>
#include <filesystem>
#include <fstream>

#include "harness/touch.hpp"
#include "reloads.hpp"
#include "servers/servers.hpp"

namespace {

struct Unruly : harness::Project {
    void set(const std::string& does, const std::string& exit_keys = "", const std::string& keys = "") const {
        configure(fmt::format(
            "{}\ntables: [{{source: t, schema: {{key: [id], columns: [{{name: id, type: bigint}}, {{name: d, type: "
            "double}}, {{name: r, type: real}}, {{name: s, type: real}}]}}, exits: [{{library: {}, protects: false, "
            "params: {{does: {}}}, {}}}]}}]",
            keys, harness::exit_library("foreign_unruly"), does, exit_keys));
        changes(row(0));
    }

    static std::string row(int id, double number = 1) {
        return harness::inserted("t", fmt::format(R"({{"id":{0},"d":{1},"r":{1},"s":0}})", id, number));
    }
};

}  // namespace

TEST_CASE_FIXTURE(Unruly, "an exit with a thread and signal handlers survives reloads, and stops on SIGTERM") {
    set("thread");
    int rows = 1;
    reload_often(
        *this, 1, [&] { more_changes(row(rows++)); },
        [&] { return comes_to("SELECT count(*) FROM t", std::to_string(rows)); });
}

TEST_CASE_FIXTURE(Unruly, "the stock exits are unloaded at a reload") {
    if (harness::is_sanitized) return;
    configure(
        "tables: [{source: t, schema: {key: [id], columns: [{name: id, type: bigint}, {name: s, type: text}]}, "
        "exits: [{stock: mask, params: {columns: {s: redact}}}]}]");
    changes(harness::inserted("t", R"({"id":1,"s":"a"})"));
    const auto daemon = start("daemon CONFIG");
    REQUIRE_MESSAGE(comes_to("SELECT count(*) FROM t", "1"), daemon->err_so_far());
    const auto mappings = [&] {
        std::ifstream maps(fmt::format("/proc/{}/maps", daemon->id()));
        int count = 0;
        for (std::string line; std::getline(maps, line);) count += harness::contains(line, "mask.so") ? 1 : 0;
        return count;
    };
    const int before = mappings();
    CHECK(before > 0);
    harness::touch_configuration(*this);
    daemon->signal(SIGHUP);
    REQUIRE(harness::eventually([&] { return harness::contains(daemon->err_so_far(), "has taken over"); }));
    CHECK(mappings() == before);
}

TEST_CASE_FIXTURE(Unruly, "an exit cannot take rowhook's signals in a call, and can take the others") {
    set("signals");
    int expected = 0;
    SUBCASE("rowhook's") {}
    SUBCASE("another") {
        expected = 99;
    }
    const auto daemon = start("daemon CONFIG");
    REQUIRE(comes_to("SELECT count(*) FROM t", "1"));
    daemon->signal(expected == 0 ? SIGINT : SIGUSR1);
    CHECK_STATUS(daemon->wait(), expected);
}

TEST_CASE("static destructors run at the end, and those that crash or hang there do not change the status") {
    const std::vector<std::string> ways = {"hang at the end", "crash at the end", "flush at the end"};
    std::deque<Unruly> projects(ways.size());
    std::vector<std::unique_ptr<harness::Process>> runs;
    for (std::size_t way = 0; way < ways.size(); ++way) {
        projects[way].set(ways[way]);
        runs.push_back(projects[way].start("run CONFIG"));
    }
    for (std::size_t way = 0; way < ways.size(); ++way) {
        const harness::Finished finished = runs[way]->wait();
        CHECK_STATUS(finished, 0);
        CHECK_CONTAINS(finished.out, "1 applied");
        if (way < 2) CHECK_CONTAINS(finished.err, way == 0 ? "hung as the process" : "crashed as the process");
    }
    CHECK(projects[2].read("log.txt") == "buffered");
}

TEST_CASE("an exit's floating-point mode changes no value") {
    const auto stored = [](const std::string& does, const std::string& exit_keys) {
        const Unruly project;
        project.set(does, exit_keys);
        std::string lines = Unruly::row(0, 1e-40) + Unruly::row(1, 1e-40);
        for (int id = 2; id < 1000; ++id) lines += Unruly::row(id, id / 1000.0);
        project.changes(lines);
        CHECK_STATUS(project.run(), 0);
        CHECK(project.query("SELECT count(*) FROM t WHERE r > 0 AND r = s") == "1000");
        return project.query("SELECT quote(d), quote(r), quote(s) FROM t ORDER BY id");
    };
    const std::string expected = stored("copy", "");
    CHECK((stored("floats", "") == expected));
    CHECK((stored("sse", "") == expected));
    CHECK((stored("floats", "isolation: process") == expected));
}

TEST_CASE_FIXTURE(Unruly, "what an exit prints does not break the JSON") {
    SUBCASE("in the process") {
        set("print");
    }
    SUBCASE("isolated") {
        set("print", "isolation: process");
    }
    for (const char* command : {"check CONFIG --json", "run CONFIG --json"}) {
        const harness::Finished finished = rowhook(command);
        CHECK_STATUS(finished, 0);
        CHECK_MESSAGE((finished.out.starts_with('{') && finished.out.find('\n') == finished.out.size() - 1),
                      finished.out);
        CHECK_CONTAINS(finished.err, "gone");
    }
    more_changes(row(1));
    CHECK_CONTAINS(run().out, "from a child");
}

TEST_CASE_FIXTURE(Unruly, "the child of an exit holds no lock, slot or port of a runtime that was killed") {
    const servers::Database source = servers::shared_postgres().create_database();
    servers::Database target;
    SUBCASE("PostgreSQL") {
        target = servers::shared_postgres().create_database();
    }
    SUBCASE("MariaDB") {
        target = servers::shared_mariadb().create_database();
    }
    source.query("CREATE TABLE t (id bigint PRIMARY KEY, d float8, r real, s real); CREATE PUBLICATION p FOR TABLE t");
    set("fork", "",
        fmt::format("source: {{type: postgres, url: '{}', publication: p, slot: {}}}\ntarget: {{type: {}, url: '{}'}}",
                    source.url, source.name, target.url.substr(0, target.url.find(':')), target.url));
    auto daemon = start("daemon CONFIG --listen 127.0.0.1:0");
    const auto slot_is = [&](const std::string& active) {
        const std::string sql = "SELECT active FROM pg_replication_slots WHERE slot_name = '" + source.name + "'";
        return harness::eventually([&] { return source.query(sql) == active; });
    };
    REQUIRE_MESSAGE(slot_is("1"), daemon->err_so_far());
    source.query("INSERT INTO t VALUES (1, 1, 1, 1)");
    REQUIRE(harness::eventually([&] { return exists("child.txt") && read("child.txt").ends_with('\n'); }));
    const pid_t child = std::stoi(read("child.txt"));
    daemon->signal(SIGKILL);
    daemon->wait();

    for (const auto& open : std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", child)))
        CHECK_LACKS(std::filesystem::read_symlink(open).string(), "socket:");
    CHECK(slot_is("0"));
    write("rowhook.yaml", read("rowhook.yaml").replace(read("rowhook.yaml").find("does: fork"), 10, "does: none"));
    CHECK(harness::eventually([&] { return run().status == 0; }));
    CHECK(target.query("SELECT id FROM t") == "1");
    kill(child, SIGTERM);
    CHECK(harness::eventually([&] { return !std::filesystem::exists(fmt::format("/proc/{}/fd/2", child)); }));
}

TEST_CASE_FIXTURE(Unruly, "a forked child that returns from the call applies nothing") {
    set("return");
    const harness::Finished finished = run();
    CHECK_STATUS(finished, 0);
    CHECK_CONTAINS(finished.err, "a process that it forked has returned");
    CHECK(query("SELECT count(*) FROM t") == "1");
}

TEST_CASE("an exit finds the libraries beside it through $ORIGIN") {
    for (const std::string folder : {"exits", "odd:name"}) {
        const harness::Project project;
        const auto compile = [&](const std::string& library, const std::string& source, const std::string& flags) {
            project.write(folder + "/source.c", source);
            CHECK_STATUS(
                harness::run({"sh", "-c",
                              fmt::format("mkdir -p ../lib && {} -shared -fPIC -I{} -o {} source.c {}", C_COMPILER,
                                          harness::source_path("runtime/include"), library, flags)},
                             {.folder = project.path(folder)}),
                0);
        };
        // Neither has a soname.
        compile("libnear.so", "int near(void) { return 4; }", "");
        compile("../lib/libfar.so", "int far(void) { return 2; }", "");
        compile("exit.so", R"(#include <rowhook/exit.h>
            int near(void), far(void);
            static int32_t add(void* self, rh_call* call) { return rh_set(call->final, "id", rh_int(near() * 10 + far())); }
            RH_EXIT(.before_insert = add))",
                "-L. -L../lib -lnear -lfar -Wl,-rpath,'$ORIGIN:${ORIGIN}/../lib'");
        for (const std::string isolation : {"none", "process"}) {
            project.configure(fmt::format(
                "target: {{type: sqlite, path: {1}.db}}\ntables: [{{source: t, schema: {{key: [id], columns: [{{name: "
                "id, "
                "type: bigint}}]}}, exits: [{{library: '{0}/exit.so', protects: false, isolation: {1}}}]}}]",
                folder, isolation));
            project.changes(harness::inserted("t", R"({"id":1})"));
            CHECK_STATUS(project.run(), 0);
            CHECK(project.query("SELECT id FROM t", isolation + ".db") == "42");
        }
    }
}
