#include <zlib.h>

#include <sstream>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "harness/sanitizers.hpp"

namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
const std::string schema =
    "schema: {key: [id], columns: [{name: id, type: bigint}, {name: n, type: bigint}, {name: note, type: text}]}";

std::string repeated(std::string_view text, std::size_t times) {
    std::string whole;
    for (std::size_t time = 0; time < times; ++time) whole += text;
    return whole;
}

std::string with_note(int id, const std::string& json, int n = 1) {
    return harness::inserted(
        "t", "{\"id\":" + std::to_string(id) + ",\"n\":" + std::to_string(n) + ",\"note\":" + json + "}");
}

/// The kernel ends a program that takes more than its share. The cap is on processor time, which other work on the
/// machine does not use up.
struct Capped : harness::Project {
    Capped() { set(""); }

    std::size_t stack_mebibytes = 8;

    void set(const std::string& limits, const std::string& keys = {}, const std::string& table_keys = {}) const {
        configure("tables: [{source: t, " + schema + ", " + table_keys + "}]\n" + keys, "limits: {" + limits + "}\n");
    }

    harness::Finished capped(const std::string& words, std::size_t mebibytes) const {
        std::vector<std::string> command = {"prlimit", "--stack=" + std::to_string(stack_mebibytes * mebibyte)};
        harness::Launch launch{folder()};
        if (harness::is_sanitized) {
            // A sanitizer maps terabytes, so it watches its resident memory itself, with room for its own needs.
            const std::string cap = "hard_rss_limit_mb=" + std::to_string(8 * mebibytes);
            launch.environment = {"ASAN_OPTIONS=quarantine_size_mb=16:" + cap, "TSAN_OPTIONS=" + cap};
            command.emplace_back("--cpu=200");
        } else {
            command.insert(command.end(), {"--cpu=10", "--data=" + std::to_string(mebibytes * mebibyte)});
        }
        command.push_back(harness::build_path("bin/rowhook"));
        std::istringstream split(words);
        for (std::string word; split >> word;) command.push_back(word == "CONFIG" ? "rowhook.yaml" : word);
        return harness::run(command, launch);
    }

    void check_refusal(const std::string& words, std::size_t mebibytes, int status, const std::string& setting) const {
        const harness::Finished finished = capped(words, mebibytes);
        CHECK_MESSAGE(finished.status == status, finished.err.substr(0, 1000));
        CHECK_CONTAINS(finished.err.substr(0, 1000), setting);
    }

    /// A small file that unpacks to `head` and then 8 GiB of `filler`.
    void write_bomb(const std::string& name, const std::string& head, char filler) const {
        const auto packed = [&](const std::string& text) {
            gzFile file = gzopen(path("member").c_str(), "wb");
            gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
            gzclose(file);
            return read("member");
        };
        write(name, packed(head) + repeated(packed(std::string(8 * mebibyte, filler)), 1024));
    }
};

}  // namespace

TEST_CASE_FIXTURE(Capped, "a record past the default size is refused without being read whole") {
    set("", "source: {type: file, path: bomb.gz}", "refresh: {csv: bomb.gz}");
    write_bomb("bomb.gz", with_note(1, "\"a\"") + R"({"after":{"note":")", 'x');
    check_refusal("run CONFIG", 320, 12, "record_size");
    write_bomb("bomb.gz", "id,n,note\n1,1,\"", 'x');
    check_refusal("refresh CONFIG", 320, 12, "record_size");
}

TEST_CASE_FIXTURE(Capped, "record_size bounds every record, and one within it goes through") {
    const std::string record = with_note(1, "\"" + std::string(2 * mebibyte, 'x') + "\"");
    changes(record);
    set("record_size: " + std::to_string(record.size() - 2));
    check_refusal("run CONFIG", 128, 12, "record_size");
    check_refusal("shadow CONFIG --with CONFIG", 128, 12, "record_size");
    set("record_size: " + std::to_string(record.size() - 1));
    CHECK_STATUS(capped("run CONFIG", 160), 0);
    CHECK(query("SELECT length(note) FROM t") == std::to_string(2 * mebibyte));

    set("record_size: 1MiB");
    for (const char* start : {"/*", "{\"a\":[", "x"}) {
        changes(record + start + repeated("1,\n", mebibyte));
        CHECK(capped("run CONFIG", 128).status == 12);
    }
}

TEST_CASE_FIXTURE(Capped, "JSON that is nested too deep fails its change alone") {
    const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
    set("", "on_error: skip");
    changes(with_note(1, nested(190)) + with_note(2, nested(210)) + with_note(3, nested(mebibyte)) +
            with_note(4, repeated("{\"a\":", 100'000) + "1" + std::string(100'000, '}')) + with_note(5, "\"a\""));
    check_refusal("run CONFIG", 160, 4, "nesting");
    CHECK(query("SELECT id FROM t") == "1; 5");

    if (harness::is_sanitized) stack_mebibytes = 64;
    set("nesting: 10000", "on_error: skip");
    more_changes(with_note(6, nested(9'990)) + with_note(7, nested(10'010)));
    check_refusal("run CONFIG", 160, 4, "nesting");
    CHECK(query("SELECT id FROM t") == "1; 5; 6");
}

TEST_CASE_FIXTURE(Capped, "YAML that is nested too deep is refused, in every kind of file") {
    for (const std::string& deep :
         {std::string(4 * mebibyte, '['), repeated("{a: ", mebibyte), repeated("- ", mebibyte),
          repeated("[\n", mebibyte), std::string(201, '[') + std::string(201, ']')}) {
        write("deep.yaml", "x-deep:\n  " + deep + "\n");
        check_refusal("check deep.yaml", 128, 8, "limits.nesting");
    }
    check_refusal("test deep.yaml", 128, 8, "nested more than 200 deep");
    configure("tables: [{source: t, schema: deep.yaml}]");
    check_refusal("check CONFIG", 128, 8, "limits.nesting");
}

TEST_CASE_FIXTURE(Capped, "a configuration that is or expands past its size is refused") {
    for (const std::string first : {"lol", "{k: v}"}) {
        std::string text = "x-0: &a0 " + first + "\n";
        for (int level = 1; level <= 30; ++level) {
            const std::string number = std::to_string(level);
            text +=
                "x-" + number + ": &a" + number + " [" + repeated("*a" + std::to_string(level - 1) + ",", 9) + "]\n";
        }
        write("laughs.yaml", text);
        check_refusal("check laughs.yaml", 128, 8, "limits.config_size");
    }
    write("wide.yaml", "x-wide: [" + repeated("1,", 4 * mebibyte) + "]");
    check_refusal("check wide.yaml", 128, 8, "limits.config_size");
    check_refusal("check /dev/zero", 128, 8, "limits.config_size");

    changes("");
    const std::string padded = read("rowhook.yaml") + "x-pad: '" + std::string(30'000, '[') + "'\n";
    write("small.yaml", std::string(padded).replace(padded.find("limits: {"), 9, "limits: {config_size: 2KiB"));
    check_refusal("check small.yaml", 128, 8, "limits.config_size");
    write("small.yaml", padded);
    CHECK_STATUS(capped("check small.yaml", 128), 0);
}

TEST_CASE_FIXTURE(Capped, "a backlog behind a slow target is read no further ahead than read_ahead") {
    const std::string note = "\"" + std::string(4 * mebibyte, 'x') + "\"";
    for (int id = 1; id <= 30; ++id) more_changes(with_note(id, note));
    set("read_ahead: 1MiB", "burst: {rate: 30}", "exclude: [note]");
    CHECK_STATUS(capped("run CONFIG", 128), 0);
    CHECK(query("SELECT count(*) FROM t") == "30");
}

TEST_CASE_FIXTURE(Capped, "a map that runs itself stops at run_depth, also at the deepest setting") {
    const std::string descend = "exits: [{library: '" + harness::exit_library("pipeline_script") +
                                "', points: [after_insert], params: {do: [descend inner]}}]";
    const auto set_depth = [&](const std::string& limits) {
        set(limits, "", descend);
        append("rowhook.yaml",
               "maps: {inner: {target: {type: sqlite, path: inner.db, scope: map}, tables: [{source: t, "
               "key: [id, n], " +
                   schema + ", " + descend + "}]}}\n");
    };
    changes(with_note(1, "\"a\"", 1'000'000));
    set_depth("");
    check_refusal("run CONFIG", 128, 12, "limits.run_depth");
    set_depth("run_depth: 1000");
    stack_mebibytes = 2;
    check_refusal("run CONFIG", 512, 12, "ulimit -s");
    stack_mebibytes = 96;
    check_refusal("run CONFIG", 512, 12, "more than 1000 deep");
    changes(with_note(1, "\"a\"", 1001));
    CHECK_STATUS(capped("run CONFIG", 512), 0);
    CHECK(query("SELECT count(*) FROM t", "inner.db") == "1000");
}

TEST_CASE_FIXTURE(Capped, "a source transaction that is taken whole can be larger than memory") {
    const std::string note(100'000, 'x');
    const auto add_transaction = [&](int first, int last) {
        for (int id = first; id <= last; ++id)
            more_changes(harness::inserted("t", "{\"id\":" + std::to_string(id) + ",\"note\":\"" + note + "\"}", last));
    };
    const std::string whole_rows = "SELECT count(*) FROM t WHERE length(note) = 100000";
    set("read_ahead: 1MiB", "error_unit: transaction\non_error: error_table");
    changes("");
    add_transaction(1, 1'500);
    CHECK_STATUS(capped("run CONFIG", 128), 0);
    CHECK(query(whole_rows) == "1500");

    // Its first changes are on disk by the time that its last one fails.
    query("INSERT INTO t (id) VALUES (1580)");
    add_transaction(1'501, 1'580);
    CHECK_STATUS(run(), 4);
    CHECK(query(whole_rows) == "1500");
    query("DELETE FROM t WHERE id = 1580");
    CHECK_STATUS(rowhook("errors replay CONFIG"), 0);
    CHECK(query(whole_rows) == "1580");
}

TEST_CASE_FIXTURE(Capped, "a change that was on disk when its transaction failed may still miss its row") {
    const auto add_flattened = [&](int id, const std::string& note) {
        more_changes(R"({"__deleted":"false","__table":"t","__txId":7,"n":0,"id":)" + std::to_string(id) +
                     R"(,"note":")" + note + "\"}\n");
    };
    set("read_ahead: 1MiB", "error_unit: transaction\non_error: error_table");
    changes(harness::inserted("t", R"({"id":1,"note":"taken"})", 1));
    CHECK_STATUS(run(), 0);
    query("CREATE UNIQUE INDEX one_taken ON t (note) WHERE note = 'taken'");
    for (int id = 2; id <= 80; ++id) add_flattened(id, std::string(100'000, 'x'));
    add_flattened(81, "taken");
    CHECK_STATUS(run(), 4);
    CHECK(query("SELECT count(*) FROM t") == "1");
    query("DROP INDEX one_taken");
    CHECK_STATUS(rowhook("errors replay CONFIG"), 0);
    CHECK(query("SELECT count(*) FROM t") == "81");
}
