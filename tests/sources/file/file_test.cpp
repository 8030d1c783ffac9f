#include <sys/stat.h>
#include <zlib.h>

#include <cstdio>
#include <fstream>

#include "rig.hpp"

using harness::failure_of;
using rig::inserts;
using rig::Rig;

namespace {

constexpr const char* file = "changes.jsonl";

std::string bare(int id) {
    std::string line = inserts(id, id);
    line.pop_back();
    return line;
}

void append_gzip_member(const std::string& path, const std::string& content) {
    gzFile packed = gzopen(path.c_str(), "ab");
    gzwrite(packed, content.data(), static_cast<unsigned>(content.size()));
    REQUIRE(gzclose(packed) == Z_OK);
}

}  // namespace

TEST_CASE("a file as people save it gives the same changes and ids") {
    Rig rig;
    rig.run_fresh(inserts(1, 2));
    const std::string id = rh::change_id("s", rig.changes.at(1).origin);
    for (const std::string& content :
         {"\xEF\xBB\xBF" + bare(1) + "\r\n" + bare(2) + "\r\n", "\n\n  " + bare(1) + " \n\t\n" + bare(2),
          "/* a\n{ licence */\n" + inserts(1, 2), bare(1) + bare(2) + "\n"}) {
        INFO(content);
        CHECK(rig.run_fresh(content) == "insert(1); insert(2);");
        CHECK(rh::change_id("s", rig.changes.at(1).origin) == id);
    }
}

TEST_CASE("a file of another kind is refused with the cause") {
    Rig rig;
    CHECK_CONTAINS(failure_of([&] { rig.run_fresh(std::string("\xFF\xFE{\0}\0\n\0", 8)); }).cause, "UTF-16");
    for (const char* unmarked : {"{\0}\0\n\0", "\0{\0}\0\n", "\n\0{\0}\0"}) {
        const rh::Failure failure = failure_of([&] { rig.run_fresh(std::string(unmarked, 6)); });
        CHECK_CONTAINS(failure.cause, "UTF-16 with no byte order mark");
        CHECK_CONTAINS(failure.advice, "iconv");
    }
    CHECK_CONTAINS(failure_of([&] { rig.run_fresh("[\n" + bare(1) + "]"); }).cause, "JSON array");
    rig.limits.record_size = 50;
    const rh::Failure large = failure_of([&] { rig.run_fresh("\n" + inserts(1, 1)); });
    CHECK_CONTAINS(large.advice, "record_size");
    CHECK(large.place == "changes.jsonl:2");
    rig.files().path = rig.scratch.path("missing");
    CHECK(failure_of([&] { rig.start(); }).fault == rh::Fault::Usage);
}

TEST_CASE("a line that is broken at any byte takes no other with it") {
    Rig rig;
    const std::string line = rig::debezium("c", "null", R"({"id":9})", R"("list":[1,{"a":"\"}"}])");
    for (std::size_t length = 1; length + 1 < line.size(); ++length) {
        INFO(line.substr(0, length));
        CHECK(rig.run_fresh(line.substr(0, length) + "\n" + inserts(1, 2)) == "RHPARSE; insert(1); insert(2);");
        CHECK(std::string(rig.changes.back().origin.position) == "changes.jsonl:3");
    }
}

TEST_CASE("a file that grows byte by byte gives each change once") {
    const std::string content =
        inserts(1, 1) +
        "{\n  \"change\": "
        "[\n{\"kind\":\"insert\",\"table\":\"t\",\r\n\"columnnames\":[\"id\"],\"columnvalues\":[2]}\n]\n}\nnull\n" +
        bare(3) + "\r\n";
    for (const bool follow : {false, true}) {
        Rig rig;
        rig.start(follow);
        std::string taken;
        for (const char byte : content) {
            rig.scratch.append(file, {&byte, 1});
            if (!follow) rig.start();
            rig.drain();
            for (const rh::Change& change : rig.changes) {
                if (change.rejection && !follow && change.rejection->failure.fault == rh::Fault::Fatal) continue;
                taken += rig::show(change) + change.origin.position + " ";
            }
        }
        CHECK(taken == "insert(1)changes.jsonl:1 insert(2)changes.jsonl:2 insert(3)changes.jsonl:9 ");
    }
}

TEST_CASE("half a line is fatal, and mending what follows the bookmark works") {
    Rig rig;
    CHECK(rig.run_fresh(inserts(1, 1) + bare(2).substr(0, 20)) == "insert(1); RHPARSE");
    CHECK(rig.failure(1).fault == rh::Fault::Fatal);
    CHECK(rig.source->lag(rig.bookmarks).value().amount == 20);
    rig.scratch.write(file, inserts(1, 2));
    CHECK(rig.run() == "insert(2);");
    CHECK(rig.changes[0].origin.sequence == 2);
    CHECK(rig.source->lag(rig.bookmarks).value().amount == 0);
}

TEST_CASE("a replaced or shortened file names reset") {
    Rig rig;
    for (const std::string& content : {inserts(1, 2), inserts(1, 1) + inserts(7, 7) + inserts(3, 4)}) {
        rig.run_fresh(inserts(1, 3));
        rig.scratch.write(file, content);
        CHECK_CONTAINS(failure_of([&] { rig.run(); }).advice, "rowhook reset");
    }
}

TEST_CASE("a huge transaction comes in batches, and the file resumes after it") {
    Rig rig;
    std::string content;
    for (int id = 0; id < 6000; ++id) content += rig::debezium("c", "null", R"({"id":1})", R"("txId":1)");
    rig.run_fresh(content);
    CHECK(rig.batches.size() > 1);
    REQUIRE(rig.boundaries.size() == 1);
    CHECK(rig.boundaries[0].records == 6000);
    rig.scratch.append(file, inserts(2, 2));
    CHECK(rig.run() == "insert(2);");
    CHECK(std::string(rig.changes[0].origin.position) == "changes.jsonl:6001");
}

TEST_CASE("gzip members are read on, and a cut one is fatal") {
    Rig rig;
    const std::string path = rig.files().path;
    append_gzip_member(path, inserts(1, 1));
    CHECK(rig.run() == "insert(1);");
    append_gzip_member(path, inserts(2, 2));
    CHECK(rig.source->lag(rig.bookmarks).value().amount == inserts(2, 2).size());
    const std::string whole = rig.scratch.read(file);
    rig.scratch.write(file, whole.substr(0, whole.size() - 4));
    CHECK(rig.run() == "insert(2); RHPARSE");
    CHECK_CONTAINS(rig.failure(1).cause, "gzip");
    rig.scratch.write(file, whole);
    CHECK(rig.run().empty());
}

TEST_CASE("a pipe is read as it comes and has no bookmark") {
    Rig rig;
    rig.files().path = rig.scratch.path("pipe");
    REQUIRE(mkfifo(rig.files().path.c_str(), 0600) == 0);
    rig.start();
    CHECK(!rig.source->has_bookmark());
    std::ofstream(rig.files().path) << inserts(1, 1) << bare(2);
    CHECK(rig.drain() == "insert(1); insert(2);");
}

TEST_CASE("following waits for a commit mark") {
    Rig rig;
    rig.scratch.write(file, R"({"action":"B"}{"action":"T","table":"t"})");
    rig.start(true);
    CHECK(rig.drain() == "clear");
    CHECK(rig.boundaries.empty());
    rig.scratch.append(file, R"({"action":"C"})");
    CHECK(rig.drain() == "!");
    rig.drain();
    CHECK(rig.boundaries.empty());
}

TEST_CASE("following goes over to a new file after the end of the old") {
    Rig rig;
    rig.scratch.write(file, inserts(1, 1));
    rig.start(true);
    rig.drain();
    SUBCASE("a rotation") {
        REQUIRE(std::rename(rig.scratch.path(file).c_str(), rig.scratch.path("old").c_str()) == 0);
        rig.scratch.write(file, "");
        CHECK(rig.drain().empty());
        rig.scratch.append("old", inserts(2, 2) + "{\"half");
        rig.scratch.append(file, inserts(3, 3));
        CHECK(rig.drain() == "insert(2); RHPARSE; insert(3);");
        CHECK(rig.changes.back().origin.sequence == 4);
        CHECK(rig.run().empty());
    }
    SUBCASE("a longer copy") {
        REQUIRE(std::rename(rig.scratch.write("new", inserts(1, 2)).c_str(), rig.scratch.path(file).c_str()) == 0);
        CHECK(rig.drain() == "insert(2);");
    }
    SUBCASE("but not to content that is written over it") {
        rig.scratch.write(file, inserts(5, 7));
        CHECK_CONTAINS(failure_of([&] { rig.drain(); }).advice, "rowhook reset");
    }
}

TEST_CASE("a file starts at the target that is furthest behind") {
    Rig rig;
    rig.run_fresh(inserts(1, 1));
    const auto behind = rig.bookmarks[0];
    rig.scratch.append(file, inserts(2, 2));
    rig.run();
    rig.bookmarks.push_back(behind);
    CHECK(rig.run() == "insert(2);");
    CHECK(rig.changes[0].origin.sequence == 2);
    rig.bookmarks[1].clear();
    CHECK(rig.run() == "insert(1); insert(2);");
}

TEST_CASE("a file is deleted on success, also after a crash, and the next is new") {
    Rig rig;
    rig.files().on_success = rh::OnSuccess::Delete;
    rig.acknowledges = false;
    rig.run_fresh(inserts(1, 1));
    CHECK(rig.scratch.exists(file));
    rig.acknowledges = true;
    CHECK(rig.run().empty());
    CHECK(!rig.scratch.exists(file));
    rig.scratch.write(file, inserts(2, 2));
    CHECK(rig.run() == "insert(2);");
    CHECK(rig.changes[0].origin.sequence == 2);
}
